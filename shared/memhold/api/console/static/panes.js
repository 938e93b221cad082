// The panes: users, one user's list, and one item of it.
//
// A pane is built anew when its part of the place changes. A reply that comes late then fills an element that is no
// longer on the page, so one user's data never shows under another's name.

import { blockList, blockRecord } from "./blocks.js";
import { conversation, conversationList } from "./conversations.js";
import { fill, h, note } from "./dom.js";
import { memoryList } from "./memories.js";
import { memory } from "./memory.js";
import { backLink, currentPlace, link, markRow } from "./place.js";
import { eraseButton, userList } from "./users.js";

const TABS = new Map([
  ["memories", { label: "Memories", noun: "memory", list: memoryList, detail: memory }],
  ["conversations", { label: "Conversations", noun: "conversation", list: conversationList, detail: conversation }],
  ["blocks", { label: "Block memory", noun: "record", list: blockList, detail: blockRecord }],
]);
const NO_STORE = "This token can read no store. Create one, or grant its principal READ_MEMORY_STORE.";

export function workspace() {
  const panes = [
    pane("nav", "users", "Users", ["store"], (place) => place.store && userList(place)),
    pane("header", "heading", null, ["store", "user", "tab"], (place) => place.user && heading(place)),
    pane("nav", "list", "List", ["store", "user", "tab"], (place) => place.user && TABS.get(place.tab).list(place)),
    pane("section", "detail", "Detail", ["store", "user", "tab", "item"], detail),
  ];
  const element = h(
    "main",
    { class: "panes" },
    panes.map((each) => each.element),
  );

  function draw({ afresh = false } = {}) {
    const place = currentPlace();
    if (!TABS.has(place.tab)) place.tab = "memories";
    element.dataset.depth = place.user ? (place.item ? "item" : "user") : place.store ? "store" : "none";
    for (const each of panes) each.draw(place, afresh);
    for (const each of element.querySelectorAll(".row")) markRow(each, place);
  }

  return { element, draw };
}

function pane(tag, id, label, parts, build) {
  const element = h(tag, { id, "aria-label": label });
  let shown;
  function draw(place, afresh) {
    const own = Object.fromEntries(parts.map((part) => [part, place[part]]));
    if (!afresh && link(own) === shown) return;
    shown = link(own);
    fill(element, build(own)).scrollTop = 0;
  }
  return { element, draw };
}

function heading(place) {
  const tabs = [...TABS].map(([tab, { label }], index) =>
    h(
      "a",
      { href: link({ ...place, tab }), "aria-current": String(tab === place.tab), "aria-keyshortcuts": index + 1 },
      label,
    ),
  );
  return [
    backLink(`Users of ${place.store}`, { store: place.store }),
    h("div", { class: "title" }, h("h2", {}, place.user), eraseButton(place)),
    h("nav", { class: "tabs", "aria-label": "Kinds of memory" }, tabs),
  ];
}

function detail(place) {
  const tab = TABS.get(place.tab);
  if (!place.user) return note(place.store ? "Pick a user." : NO_STORE);
  if (!place.item) return note(`Pick a ${tab.noun}.`);
  return [backLink(`${tab.label} of ${place.user}`, { ...place, item: undefined }), tab.detail(place)];
}
