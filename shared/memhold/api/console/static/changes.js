// Showing what changed between two versions of a memory.

import { diff } from "./diff.js";
import { button, count, h, note } from "./dom.js";
import { pagedList, pagesOf } from "./paging.js";

const CONTEXT_LINES = 3;
const LINES_A_PAGE = 500;
const MAX_WORDS_TO_MARK = 400;
const SIGNS = { same: "", removed: "−", added: "+" };

export function changes(from, to) {
  const parts = [
    textChanges("Description", from.description, to.description),
    textChanges("Text", from.contents, to.contents),
  ];
  return parts.some(Boolean) ? h("div", { class: "stack" }, parts) : note("The text and the description are the same.");
}

function textChanges(label, old = "", now = "") {
  if (old === now) return null;
  const steps = diff(old ? old.split("\n") : [], now ? now.split("\n") : []);
  // What follows a final line break is no line, unless the break itself was added or removed.
  if (old.endsWith("\n") && now.endsWith("\n")) steps.pop();
  pairRewrites(steps);
  const total = (kind) => h("span", { class: kind }, SIGNS[kind], steps.filter((step) => step.kind === kind).length);
  return h(
    "figure",
    { class: "diff" },
    h("figcaption", {}, label, total("added"), total("removed")),
    lines(fold(steps)),
  );
}

/** Where lines are removed and others added in their place, take them in order as rewrites of each other. */
function pairRewrites(steps) {
  let removed = [];
  let paired = 0;
  for (const step of steps) {
    if (step.kind === "same") [removed, paired] = [[], 0];
    else if (step.kind === "removed") removed.push(step);
    else if (paired < removed.length) {
      const old = removed[paired++];
      old.rewrite = step.rewrite = [old.value, step.value];
    }
  }
}

/** Gather each run of lines that is far from any change into an array. */
function fold(steps) {
  const rows = [];
  steps.forEach((step, index) => {
    const around = steps.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1);
    if (around.some((near) => near.kind !== "same")) rows.push(step);
    else if (Array.isArray(rows.at(-1))) rows.at(-1).push(step);
    else rows.push([step]);
  });
  return rows.map((row) => (row.length === 1 ? row[0] : row));
}

function lines(rows) {
  const folded = (steps) =>
    button(count(steps.length, "unchanged line"), (event) => event.target.replaceWith(lines(steps)), { class: "fold" });
  return pagedList(pagesOf(rows, LINES_A_PAGE), (row) => (Array.isArray(row) ? folded(row) : line(row)));
}

function line(step) {
  const number = (index) => h("span", { class: "number" }, index === undefined ? "" : index + 1);
  const text = h({ same: "span", removed: "del", added: "ins" }[step.kind], { class: "text" }, markedWords(step));
  const sign = h("span", { class: "sign" }, SIGNS[step.kind]);
  return h("div", { class: `line ${step.kind}` }, number(step.before), number(step.after), sign, text);
}

function markedWords({ kind, value, rewrite }) {
  const words = rewrite?.map((text) => text.match(/[\p{L}\p{N}\p{M}]+|[^]/gu) ?? []);
  if (!words || words.some((each) => each.length > MAX_WORDS_TO_MARK)) return value;
  const own = diff(...words).filter((word) => word.kind === kind || word.kind === "same");
  const keptLetters = own
    .filter((word) => word.kind === "same")
    .reduce((sum, word) => sum + word.value.trim().length, 0);
  // Marks help only where the line is recognisably the same one.
  if (keptLetters < value.length / 3) return value;
  return own.map((word) => (word.kind === "same" ? word.value : h("mark", {}, word.value.replace("\r", "␍"))));
}
