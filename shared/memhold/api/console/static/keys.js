// The keyboard. A control declares its key in `aria-keyshortcuts`, and the key clicks it.

import { openDialog } from "./dialogs.js";
import { button, h } from "./dom.js";

const HELP = [
  ["u", "Find a user"],
  ["/", "Search this list"],
  ["↓ ↑ or j k", "Move in a list; Enter opens"],
  ["← →", "Between the users and the list"],
  ["1 2 3", "Memories, conversations, block memory"],
  ["t h e", "A memory's text, history, editor"],
  ["Ctrl+Enter", "Save an edit"],
  ["Esc", "Leave a field, or close a dialog"],
  ["r", "Refresh"],
];
const STEPS = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };
const PANES = { ArrowLeft: "#users", ArrowRight: "#list" };
const STOPS = "input, .row, .more";

export function showKeys() {
  const keys = HELP.flatMap(([key, meaning]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, meaning)]);
  const close = h(
    "div",
    { class: "actions" },
    button("Close", () => dialog.close()),
  );
  const dialog = openDialog("Keyboard", h("dl", { class: "keys" }, keys), close);
}

export function handleKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector("dialog[open]"))
    return;
  const isTyping = target.matches("input, textarea, select");
  const isInList = target.matches(STOPS) && target.closest("#users, #list") !== null;
  if (key === "Escape" && isTyping) {
    target.blur();
  } else if (key in STEPS && (key.startsWith("Arrow") ? isInList : !isTyping)) {
    step(target, STEPS[key]);
  } else if (key in PANES && isInList && !isTyping) {
    (visible(`${PANES[key]} .row[aria-current=true]`)[0] ?? visible(`${PANES[key]} .row`)[0])?.focus();
  } else {
    const control = !isTyping && visible(`[aria-keyshortcuts="${CSS.escape(key)}"]`)[0];
    if (!control) return;
    control.focus();
    control.click();
  }
  event.preventDefault();
}

function step(from, by) {
  const pane = from.closest("#users, #list") ?? visible("#list:has(.row)")[0] ?? visible("#users")[0];
  const stops = pane ? visible(STOPS, pane) : [];
  const current = stops.includes(from) ? from : (stops.find((stop) => stop.ariaCurrent === "true") ?? stops[0]);
  stops[stops.indexOf(current) + by]?.focus();
}

function visible(selector, within = document) {
  return [...within.querySelectorAll(selector)].filter((element) => element.offsetParent !== null);
}
