// Editing a memory without losing anybody's work: the operator's, or an agent's that wrote in the meantime.

import * as api from "./api.js";
import { changes } from "./changes.js";
import { diff } from "./diff.js";
import { PRIVATE_FIELD, button, fill, form, h, problem } from "./dom.js";
import { link } from "./place.js";

// Unsaved edits outlive a visit to another memory. Each remembers the version that it started from.
const drafts = new Map();

addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

export function hasDraft(place) {
  return drafts.has(link(place));
}

/** Drop the draft of one memory, or all of a user's if the place names no item. */
export function dropDrafts({ store, user, item }) {
  for (const [key, { place }] of drafts) {
    if (place.store === store && place.user === user && (!item || place.item === item)) drafts.delete(key);
  }
}

export function editor(place, entry, written, cancelled) {
  const user = api.forUser(place);
  const draft = drafts.get(link(place));
  const base = draft?.base ?? entry;
  let seen = base;
  const description = field("description", draft?.description ?? base.description);
  const text = field("text", draft?.text ?? base.contents);
  const failure = h("div", { class: "stack" });
  const save = h("button", { class: "solid" }, "Save");

  /** Only what the operator changed is sent. */
  function edits() {
    const contents = withLineEndings(base.contents ?? "", text.value);
    const summary = withLineEndings(base.description ?? "", description.value);
    return {
      ...(contents !== (base.contents ?? "") && { replace_all: { contents } }),
      ...(summary !== (base.description ?? "") && { description: summary }),
    };
  }

  function remember() {
    drafts.set(link(place), { place, base, text: text.value, description: description.value });
  }

  function cancel() {
    dropDrafts(place);
    cancelled(seen.version > entry.version ? seen : entry);
  }

  async function submit() {
    const changed = edits();
    if (!Object.keys(changed).length) return cancel();
    save.disabled = text.readOnly = description.readOnly = true;
    try {
      const saved = await user.update(seen, changed);
      dropDrafts(place);
      written(saved, `Saved as version ${saved.version}.`);
    } catch (error) {
      fill(failure, error.code === "ABORTED" ? await conflict().catch(problem) : problem(error));
      failure.scrollIntoView({ block: "nearest" });
    }
    save.disabled = text.readOnly = description.readOnly = false;
  }

  async function conflict() {
    seen = await user.memory(base.path);
    fill(save, `Save over version ${seen.version}`);
    const message =
      `Not saved: somebody wrote version ${seen.version} while you were editing. ` +
      "Work their change, shown below, into your text, or save over it.";
    return [problem({ message }), changes(base, seen)];
  }

  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat) save.click();
  }

  return form(
    { class: "stack editor", oninput: remember, onkeydown },
    submit,
    h("label", {}, "Description", description),
    h("label", {}, "Text", text),
    failure,
    h("div", { class: "actions" }, button("Discard", cancel), save),
  );
}

function field(name, value = "") {
  return Object.assign(h("textarea", { name, rows: 1, ...PRIVATE_FIELD }), { value });
}

/** A text area turns every line ending into \n. Lines that were kept get their own back, and new ones take the first. */
function withLineEndings(original, edited) {
  if (!original.includes("\r")) return edited;
  const endings = original.match(/\r\n?|\n/g);
  const kept = diff(original.split(/\r\n?|\n/), edited.split("\n")).filter((step) => step.kind !== "removed");
  return kept
    .map((step, index) => step.value + (index < kept.length - 1 ? (endings[step.before] ?? endings[0]) : ""))
    .join("");
}
