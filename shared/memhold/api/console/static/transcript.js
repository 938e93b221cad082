// One item of a conversation or of a block's history. Items of any type and shape are stored as they were sent.

import { fill, h, storedText } from "./dom.js";

export function transcriptItem(item) {
  const isMessage = (item.type ?? "message") === "message";
  const label = isMessage ? [item.role] : [item.type, item.name];
  const text = asText(item.content ?? item.arguments ?? item.output ?? item.summary ?? "");
  const json = h("pre", { class: "stored code" });
  const ontoggle = () => fill(json, JSON.stringify(item, null, 2));
  return h(
    "section",
    { class: `item ${isMessage ? (item.role === "user" ? "from-user" : "from-agent") : "machinery"}` },
    h(
      "details",
      { ontoggle },
      h("summary", {}, h("b", {}, label.filter(Boolean).map(asText).join(" · ")), h("span", {}, "JSON")),
      json,
    ),
    text ? storedText(text) : null,
  );
}

/** An image or a file is named and never loaded: its URL is the sender's text too. */
function asText(value) {
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return value.map(asText).join("\n");
  const text = value?.text ?? value?.refusal;
  if (typeof text === "string") return text;
  return typeof value?.type === "string" ? `[${value.type}]` : JSON.stringify(value);
}
