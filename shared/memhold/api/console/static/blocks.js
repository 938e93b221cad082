// A user's block memory: the records of one workflow, and the messages of one record.

import * as api from "./api.js";
import { count, facts, fill, filterBox, h, loading, note, time } from "./dom.js";
import { pagedList } from "./paging.js";
import { currentPlace, row } from "./place.js";
import { transcriptItem } from "./transcript.js";

const MESSAGES_A_PAGE = 100;

// A place's item names a record by three ids. None can hold a line break.
const toItem = (...ids) => ids.join("\n");

function toFilters(item = "") {
  const [workflowId, conversationId, blockId] = item.split("\n");
  return { workflowId, conversationId, blockId };
}

export function blockList(place) {
  const user = api.forUser(place);
  return loading(async () => {
    const workflows = await user.workflows();
    if (!workflows.length) return note("This user has no block memory.");
    const list = h("div", { class: "scrolls" });
    const picker = h("select", { "aria-label": "Workflow", onchange: () => find(conversationId) });
    for (const id of workflows)
      picker.append(new Option(`Workflow ${id}`, id, false, id === toFilters(currentPlace().item).workflowId));
    let conversationId;

    function find(text) {
      conversationId = text || undefined;
      const filters = { workflowId: picker.value, conversationId, lastMessages: 1, timestamps: true };
      const show = (record) => recordRow(place, filters.workflowId, record);
      fill(
        list,
        pagedList((next) => user.blocks(filters, next), show, "No record matches."),
      );
    }

    find();
    return [h("div", { class: "filter" }, picker), filterBox("Exact conversation id", "/", find), list];
  });
}

function recordRow(place, workflowId, record) {
  return row(
    { ...place, item: toItem(workflowId, record.conversationId, record.blockId) },
    "item",
    h("span", { class: "name" }, record.key),
    h("span", { class: "summary" }, count(record.messageCount, "message"), " · ", time(record.updateTime)),
  );
}

export function blockRecord(place) {
  const filters = toFilters(place.item);
  const about = h("div");
  let unshown = [];
  let token;

  // The server's page can hold megabytes of messages, which are drawn a few at a time.
  async function load() {
    if (!unshown.length) {
      const page = await api.forUser(place).blocks(filters, token);
      [unshown, token] = [page.items.flatMap((record) => record.data), page.next];
      for (const { key, blockName, messageCount } of page.items) {
        fill(
          about,
          h("h3", {}, key),
          facts(`Workflow ${filters.workflowId}`, `Block name ${blockName}`, count(messageCount, "message")),
        );
      }
    }
    return { items: unshown.splice(0, MESSAGES_A_PAGE), next: unshown.length > 0 || token };
  }

  return h("article", {}, about, pagedList(load, transcriptItem, "There is no such record."));
}
