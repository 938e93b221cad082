// One memory: its text, its history and its editor.

import * as api from "./api.js";
import { confirmDanger } from "./dialogs.js";
import { button, facts, fill, h, loading, note, storedText, time, toast } from "./dom.js";
import { dropDrafts, editor, hasDraft } from "./editor.js";
import { versionHistory } from "./history.js";
import { memoryRow } from "./memories.js";
import { currentPlace, findRow, go, link } from "./place.js";

export function memory(place) {
  const element = h("article");

  function written(entry, message) {
    findRow(place)?.replaceWith(memoryRow(place, entry));
    toast(message);
    show(entry, "Text");
  }

  function show(entry, view) {
    const views = {
      Text: () => (entry.contents ? storedText(entry.contents) : note("This memory has no text.")),
      History: () => versionHistory(place, written),
      Edit: () => editor(place, entry, written, (latest) => show(latest, "Text")),
    };
    const switches = Object.keys(views).map((name) =>
      button(name, () => show(entry, name), {
        "aria-pressed": String(name === view),
        "aria-keyshortcuts": name[0].toLowerCase(),
      }),
    );
    const wasFocused = element.contains(document.activeElement);
    fill(
      element,
      h("h3", {}, entry.path),
      entry.description ? h("p", { class: "description" }, entry.description) : null,
      facts(
        `Version ${entry.version}`,
        ["Updated ", time(entry.update_time)],
        entry.expire_time && ["Expires ", time(entry.expire_time)],
      ),
      h("div", { class: "toolbar" }, h("div", { class: "switch" }, switches), deleteButton(place, entry)),
      views[view](),
    );
    if (wasFocused) element.querySelector("[name=text], [aria-pressed=true]:not([aria-keyshortcuts=e])").focus();
    return element;
  }

  return loading(async () => show(await api.forUser(place).memory(place.item), hasDraft(place) ? "Edit" : "Text"));
}

const UNDO = "While the store's trash keeps it, `memhold entries undelete` brings it back.";

function deleteButton(place, entry) {
  const ask = () =>
    confirmDanger({
      title: "Delete this memory?",
      text: ["This removes ", h("code", {}, entry.path), " and its earlier versions. ", UNDO],
      label: "Delete",
      action: async () => {
        await api.forUser(place).remove(entry);
        dropDrafts(place);
        findRow(place)?.remove();
        toast("Deleted.");
        if (link(currentPlace()) === link(place)) go({ ...place, item: undefined });
      },
    });
  return button("Delete", ask, { class: "danger quiet" });
}
