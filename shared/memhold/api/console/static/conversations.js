// A user's conversations, and the items of one.

import * as api from "./api.js";
import { button, facts, fill, h, loading, time } from "./dom.js";
import { pagedList } from "./paging.js";
import { row } from "./place.js";
import { transcriptItem } from "./transcript.js";

const ORDERS = { asc: "Oldest first", desc: "Newest first" };

export function conversationList(place) {
  const show = (found) =>
    row(
      { ...place, item: found.id },
      "item",
      h("span", { class: "name" }, found.external_id ?? `${found.id.slice(0, 21)}…`),
      h("span", { class: "summary" }, time(found.update_time), ...labels(found).map((label) => ` · ${label}`)),
    );
  return h(
    "div",
    { class: "scrolls" },
    pagedList(api.forUser(place).conversations, show, "This user has no conversations."),
  );
}

export function conversation(place) {
  const user = api.forUser(place);
  const items = h("div");

  function show(order) {
    const switches = Object.entries(ORDERS).map(([value, label]) =>
      button(label, () => show(value), { "aria-pressed": String(value === order) }),
    );
    const list = pagedList(
      (after) => user.items(place.item, order, after),
      transcriptItem,
      "This conversation has no items.",
    );
    return fill(items, h("div", { class: "toolbar" }, h("div", { class: "switch" }, switches)), list);
  }

  show("asc");
  return loading(async () => {
    const found = await user.conversation(place.item);
    const about = facts(["Started ", time(found.created_at * 1000)], ...labels(found));
    return h("article", {}, h("h3", {}, found.id), about, items);
  });
}

function labels({ metadata }) {
  return Object.entries(metadata).map(([key, value]) => `${key}: ${value}`);
}
