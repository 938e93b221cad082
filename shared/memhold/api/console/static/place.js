// Where the operator is: `{ store, user, tab, item }`. It lives in the URL's fragment, which no server is sent.

import { h } from "./dom.js";

const PARTS = ["store", "user", "tab", "item"];

export function currentPlace() {
  const fields = new URLSearchParams(location.hash.slice(1));
  if (!fields.get("tab")) fields.set("tab", "memories");
  return Object.fromEntries(PARTS.map((part) => [part, fields.get(part) || undefined]));
}

export function link(place) {
  return `#${new URLSearchParams(PARTS.filter((part) => place[part]).map((part) => [part, place[part]]))}`;
}

export function go(place) {
  location.hash = link(place);
}

/** Go to a place, and draw every pane afresh. */
export function reload(place) {
  history.replaceState(null, "", link(place));
  dispatchEvent(new Event("reload"));
}

/** A row of a list, which leads to `place`. It is marked while the current place has the same `part`. */
export function row(place, part, ...children) {
  const element = h(
    "a",
    { class: "row", href: link(place), "data-part": part, "data-value": place[part] },
    ...children,
  );
  return markRow(element, currentPlace());
}

export function markRow(element, place) {
  element.ariaCurrent = String(place[element.dataset.part] === element.dataset.value);
  return element;
}

export function findRow(place) {
  return document.querySelector(`.row[href="${CSS.escape(link(place))}"]`);
}

/** Shown at phone width, where one pane fills the screen. */
export function backLink(label, place) {
  return h("a", { class: "back", href: link(place) }, `‹ ${label}`);
}
