// Building elements. A string always becomes a text node: nothing in the console parses HTML.

/** `onclick` and its kin are listeners, the rest attributes. Attributes and children that are false or missing are left out. */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isGiven(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(isGiven));
  return element;
}

function isGiven(value) {
  return value !== false && value !== null && value !== undefined;
}

export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

/** A form that stays on the page. */
export function form(attributes, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return h("form", { ...attributes, onsubmit }, ...children);
}

// Spell checkers may send what is typed to a service, and form history would keep it.
export const PRIVATE_FIELD = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

/** A box that calls `apply` with its text after a pause in typing, and at once on Enter. */
export function filterBox(label, key, apply) {
  let pause;
  const now = () => {
    clearTimeout(pause);
    apply(input.value);
  };
  const oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(now, 250);
  };
  const attributes = { type: "search", placeholder: label, "aria-label": label, "aria-keyshortcuts": key, oninput };
  const input = h("input", { ...attributes, ...PRIVATE_FIELD });
  return form({ class: "filter" }, now, input, h("kbd", { "aria-hidden": "true" }, key));
}

export function storedText(text) {
  return h("pre", { class: "stored" }, text);
}

export function note(...children) {
  return h("p", { class: "note" }, ...children);
}

export function problem(error, ...more) {
  return h("div", { class: "problem", role: "alert" }, h("p", {}, error.message), ...more);
}

/** An element that shows what `load` resolves to, or its failure with a way to try again. */
export function loading(load) {
  const element = h("div", { class: "loaded" });
  const run = async () => {
    fill(element, h("p", { class: "note waiting" }, "Loading…"));
    try {
      fill(element, await load());
    } catch (error) {
      fill(element, problem(error, button("Try again", run)));
    }
  };
  run();
  return element;
}

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function time(value) {
  const date = new Date(value);
  return h("time", { datetime: date.toISOString(), title: date.toISOString() }, TIME.format(date));
}

export function facts(...children) {
  return h(
    "p",
    { class: "facts" },
    children.filter(Boolean).map((child) => h("span", {}, child)),
  );
}

export function count(number, noun) {
  return `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
}

let toastTimer;

export function toast(text) {
  const element = fill(document.getElementById("toast"), text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element), 4000);
}
