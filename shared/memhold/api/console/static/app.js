// Signing in and out, and the bar at the top.

import * as api from "./api.js";
import { PRIVATE_FIELD, button, fill, form, h, loading, problem } from "./dom.js";
import { handleKey, showKeys } from "./keys.js";
import { workspace } from "./panes.js";
import { currentPlace, go, link } from "./place.js";

const app = document.getElementById("app");
let draw = () => {};

function brand(tag) {
  return h(
    tag,
    { class: "brand" },
    h("img", { src: new URL("icon.svg", import.meta.url), alt: "" }),
    h("span", {}, "Memhold"),
  );
}

function showSignIn(error) {
  api.forgetToken();
  draw = () => {};
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  // A header can carry only these characters.
  const token = h("input", { type: "password", required: true, pattern: "\\s*[ -~]+\\s*", ...PRIVATE_FIELD });
  const submit = () => {
    api.keepToken(token.value.trim());
    showConsole();
  };
  const hint = h(
    "p",
    { class: "muted" },
    "You see what the token may read. It is kept in this tab until you sign out or close it.",
  );
  const fields = [h("label", {}, "Token", token), error && problem(error), h("button", { class: "solid" }, "Sign in")];
  fill(app, h("main", { class: "sign-in" }, form({ class: "stack" }, submit, brand("h1"), fields, hint)));
  token.focus();
}

function signOut() {
  showSignIn();
  // A new page, so that no draft and no user's name is left behind.
  location.replace(location.pathname);
}

function showConsole() {
  fill(app, loading(signedIn));
}

async function signedIn() {
  const [principal, stores] = await Promise.all([api.principal(), api.storeNames()]);
  const picker = h("select", { "aria-label": "Store", onchange: () => go({ store: picker.value }) });
  for (const name of stores) picker.append(h("option", {}, name));
  const panes = workspace();
  draw = (options) => {
    if (!currentPlace().store) history.replaceState(null, "", link({ store: stores[0] }));
    picker.value = currentPlace().store;
    panes.draw(options);
  };
  draw();
  const bar = h(
    "header",
    { class: "bar" },
    brand("h1"),
    stores.length > 0 && picker,
    h("span", { class: "principal muted" }, principal),
    button("Refresh", showConsole, { class: "quiet", "aria-keyshortcuts": "r" }),
    button("Keys", showKeys, { class: "quiet wide-only", "aria-keyshortcuts": "?" }),
    button("Sign out", signOut, { class: "quiet" }),
  );
  return h("div", { class: "console" }, bar, panes.element);
}

addEventListener("hashchange", () => draw());
addEventListener("reload", () => draw({ afresh: true }));
addEventListener("keydown", handleKey);
// Several calls can be refused at once, and only the first has a token to forget.
api.session.addEventListener("refused", (event) => api.hasToken() && showSignIn(event.detail));

if (api.hasToken()) showConsole();
else showSignIn();
