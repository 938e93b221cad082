// Modal dialogs.

import { PRIVATE_FIELD, button, fill, form, h, problem } from "./dom.js";

export function openDialog(title, ...children) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, h("h2", {}, title), ...children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Ask before running `action`. With `mustType`, the operator has to type that text exactly. */
export function confirmDanger({ title, text, label, mustType, action }) {
  const failure = h("div");
  const proceed = h("button", { class: "danger solid", disabled: mustType !== undefined }, label);
  const oninput = (event) => (proceed.disabled = event.target.value !== mustType);
  const typed =
    mustType !== undefined &&
    h(
      "label",
      {},
      h("span", {}, "Type ", h("code", {}, mustType), " to confirm"),
      h("input", { ...PRIVATE_FIELD, oninput }),
    );

  async function submit() {
    proceed.disabled = true;
    try {
      await action();
      dialog.close();
    } catch (error) {
      fill(failure, problem(error));
      proceed.disabled = false;
    }
  }

  const actions = h(
    "div",
    { class: "actions" },
    button("Cancel", () => dialog.close()),
    proceed,
  );
  const dialog = openDialog(title, form({ class: "stack" }, submit, h("p", {}, ...text), typed, failure, actions));
}
