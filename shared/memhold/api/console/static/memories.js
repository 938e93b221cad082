// A user's memories: browsing and searching.

import * as api from "./api.js";
import { fill, filterBox, h } from "./dom.js";
import { pagedList } from "./paging.js";
import { row } from "./place.js";

const ROOT = "/memories/";

export function memoryList(place) {
  const user = api.forUser(place);
  const list = h("div", { class: "scrolls" });
  const show = (entry) => memoryRow(place, entry);
  const find = (text) => {
    if (text.startsWith("/")) {
      const prefix = text.startsWith(ROOT) || ROOT.startsWith(text) ? text : ROOT + text.slice(1);
      fill(
        list,
        pagedList((next) => user.memories(prefix, next), show, "No path starts with that."),
      );
    } else if (text.trim()) {
      fill(
        list,
        pagedList(() => user.search(text), show, "No memory matches."),
      );
    } else {
      fill(
        list,
        pagedList((next) => user.memories("", next), show, "This user has no memories."),
      );
    }
  };
  find("");
  return [filterBox("Search, or type a /path", "/", find), list];
}

export function memoryRow(place, entry) {
  const cut = entry.path.lastIndexOf("/") + 1;
  const folder = h("span", { class: "muted" }, entry.path.slice(ROOT.length, cut));
  return row(
    { ...place, item: entry.path },
    "item",
    h("span", { class: "name" }, folder, entry.path.slice(cut)),
    h("span", { class: "summary" }, entry.description || entry.contents?.slice(0, 200)),
  );
}
