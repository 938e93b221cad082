// A store's users, and erasing one.

import * as api from "./api.js";
import { confirmDanger } from "./dialogs.js";
import { button, fill, filterBox, h, toast } from "./dom.js";
import { dropDrafts } from "./editor.js";
import { pagedList } from "./paging.js";
import { reload, row } from "./place.js";

export function userList({ store }) {
  const list = h("div", { class: "scrolls" });
  const show = ({ scope }) => row({ store, user: scope }, "user", h("span", { class: "name" }, scope));
  const find = (prefix) => {
    const empty = prefix
      ? "No user's id starts with that. Case counts."
      : "Nothing has been written to this store yet.";
    fill(
      list,
      pagedList((next) => api.users(store, prefix, next), show, empty),
    );
  };
  find("");
  return [filterBox("Find a user", "u", find), list];
}

export function eraseButton(place) {
  const { store, user } = place;
  const ask = () =>
    confirmDanger({
      title: "Erase this user?",
      text: [
        "This removes every memory, earlier version, conversation and block record of ",
        h("code", {}, user),
        " in ",
        h("code", {}, store),
        ". It cannot be undone.",
      ],
      label: "Erase",
      mustType: user,
      action: async () => {
        const { existed } = await api.forUser(place).erase();
        dropDrafts(place);
        toast(existed ? `Erased ${user}.` : `There was nothing of ${user} to erase.`);
        reload({ store });
      },
    });
  return button("Erase user", ask, { class: "danger" });
}
