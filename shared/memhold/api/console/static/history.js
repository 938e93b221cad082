// Comparing any two versions of a memory, and restoring one.

import * as api from "./api.js";
import { changes } from "./changes.js";
import { button, fill, h, note, problem, time } from "./dom.js";
import { pagedList } from "./paging.js";

export function versionHistory(place, written) {
  const user = api.forUser(place);
  const comparison = h("div", { class: "stack" });
  const picked = {};
  let current;

  function compare() {
    const { from, to } = picked;
    if (!from) return fill(comparison, note("No earlier version is kept."));
    fill(comparison, h("h4", {}, `Changes from version ${from.version} to ${to.version}`), changes(from, to));
  }

  async function load(next) {
    const page = await user.versions(place.item, next);
    if (!current) {
      [current, picked.from] = page.items;
      picked.to = current;
      compare();
    }
    return page;
  }

  async function restore(version) {
    try {
      const entry = await user.restore(current, version);
      written(entry, `Restored version ${version} as version ${entry.version}.`);
    } catch (error) {
      const message =
        "Not restored: somebody has changed this memory since its history was loaded. Open History again.";
      fill(comparison, problem(error.code === "ABORTED" ? { message } : error));
    }
  }

  function show(entry) {
    const pick = (side) => {
      const onchange = () => {
        picked[side] = entry;
        compare();
      };
      const label = `Compare ${side} version ${entry.version}`;
      return h("input", { type: "radio", name: side, checked: picked[side] === entry, "aria-label": label, onchange });
    };
    const label = `Restore version ${entry.version}`;
    return h(
      "div",
      { class: "version" },
      pick("from"),
      pick("to"),
      h(
        "span",
        {},
        h("b", {}, `Version ${entry.version}`),
        " ",
        h("span", { class: "muted" }, time(entry.update_time), " by ", entry.updated_by),
      ),
      entry === current
        ? h("span", { class: "badge" }, "Current")
        : button("Restore", () => restore(entry.version), { class: "quiet", "aria-label": label }),
    );
  }

  const labels = h(
    "div",
    { class: "version labels", "aria-hidden": "true" },
    h("span", {}, "From"),
    h("span", {}, "To"),
  );
  return h("div", { class: "stack" }, h("div", { class: "versions" }, labels, pagedList(load, show)), comparison);
}
