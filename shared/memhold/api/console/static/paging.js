// A list that loads a page at a time.

import { button, fill, h, note, problem } from "./dom.js";

/** `load(next)` resolves to `{ items, next }`, and `show(item)` returns an element. */
export function pagedList(load, show, empty) {
  const items = h("div", { class: "items" });
  const end = h("div", { class: "end" });

  async function more(next) {
    const wasFocused = end.contains(document.activeElement);
    fill(end, h("p", { class: "note waiting" }, "Loading…"));
    try {
      let page = await load(next);
      // A page can be empty without being the last.
      while (!page.items.length && page.next) page = await load(page.next);
      const added = page.items.map(show);
      for (const element of added) items.append(element);
      fill(
        end,
        page.next ? button("Show more", () => more(page.next), { class: "more" }) : !items.firstChild && note(empty),
      );
      if (wasFocused) added[0]?.focus();
    } catch (error) {
      fill(
        end,
        problem(
          error,
          button("Try again", () => more(next)),
        ),
      );
    }
  }

  more();
  return h("div", {}, items, end);
}

/** Makes a `load` out of an array, so that a huge one is not drawn all at once. */
export function pagesOf(items, size) {
  return (start = 0) => ({
    items: items.slice(start, start + size),
    next: start + size < items.length && start + size,
  });
}
