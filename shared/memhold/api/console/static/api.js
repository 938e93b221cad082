// The HTTP API, and the token. Each listing resolves to `{ items, next }`, where `next` asks for the following page.

const UC = "/api/2.1/unity-catalog";
const BLOCKS = "/api/memory";
const PAGE = 50;
const TOKEN = "memhold.token";

/** Fires "refused" when the server no longer takes the token. */
export const session = new EventTarget();

// Session storage survives a reload, and goes with the tab.
export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);
export const forgetToken = () => sessionStorage.removeItem(TOKEN);

async function call(method, path, fields = {}, binding = {}) {
  const inQuery = method === "GET" || method === "DELETE";
  const query = new URLSearchParams(inQuery ? Object.entries(fields).filter(([, value]) => value !== undefined) : []);
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}`, "Content-Type": "application/json" };
  const body = inQuery ? undefined : JSON.stringify(fields);
  const response = await fetch(`${path}?${query}`, { method, headers: { ...headers, ...binding }, body }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response.json();
  // A gateway in front of the server may answer with something other than JSON.
  const reply = await response.json().catch(() => ({}));
  const error = new Error(reply.message ?? `The server answered ${response.status}.`);
  error.code = reply.error_code;
  if (response.status === 401) session.dispatchEvent(new CustomEvent("refused", { detail: error }));
  throw error;
}

export async function principal() {
  return (await call("GET", "/api/2.0/preview/scim/v2/Me")).userName;
}

const storePath = (store) => `${UC}/memory-stores/${encodeURIComponent(store)}`;
const byToken = (name) => (page) => ({ items: page[name], next: page.next_page_token ?? page.nextPageToken });
const byLastId = (page) => ({ items: page.data, next: page.has_more ? page.last_id : undefined });

/** Read a listing to its end, for a drop-down. */
async function everyValue(field, load) {
  const values = [];
  let page = {};
  do {
    page = await load(page.next);
    values.push(...page.items.map((item) => item[field]));
  } while (page.next);
  return values;
}

export function storeNames() {
  const load = (page_token) => call("GET", "/api/memhold/v1/stores", { page_token }).then(byToken("memory_stores"));
  return everyValue("full_name", load);
}

export function users(store, prefix, page_token) {
  return call("GET", `${storePath(store)}/scopes`, { prefix, page_size: PAGE, page_token }).then(byToken("scopes"));
}

/** The calls about one user. The binding headers confine each to that user, whatever id a link holds. */
export function forUser({ store, user }) {
  const binding = { "X-Memory-Store": encodeURIComponent(store), "X-Memory-Scope": encodeURIComponent(user) };
  const bound = (method, path, fields) => call(method, path, fields, binding);
  const entries = `${storePath(store)}/entries`;
  const conversation = (id) => `${UC}/conversations/${encodeURIComponent(id)}`;
  return {
    memories: (path_prefix, page_token) =>
      bound("GET", entries, { path_prefix, page_size: PAGE, page_token }).then(byToken("entries")),
    search: (query) =>
      bound("POST", `${entries}:search`, { query, top_k: PAGE }).then(({ results }) => ({
        items: results.map((result) => result.memory_entry),
      })),
    memory: (path) => bound("GET", `${entries}:get`, { path }),
    versions: (path, page_token) =>
      bound("GET", `${entries}:history`, { path, page_size: 10, page_token }).then(byToken("versions")),
    // Each change names the version that the operator saw.
    update: (seen, changes) => bound("PATCH", entries, { ...guard(seen), ...changes }),
    restore: (seen, version) => bound("POST", `${entries}:restore`, { ...guard(seen), version }),
    remove: (seen) => bound("DELETE", entries, guard(seen)),
    conversations: (after) => bound("GET", `${UC}/conversations`, { limit: PAGE, after }).then(byLastId),
    conversation: (id) => bound("GET", conversation(id)),
    items: (id, order, after) =>
      bound("GET", `${conversation(id)}/items`, { order, limit: PAGE, after }).then(byLastId),
    workflows: () =>
      everyValue("workflowId", (pageToken) =>
        bound("GET", `${BLOCKS}/workflows`, { pageToken }).then(byToken("workflows")),
      ),
    blocks: (filters, pageToken) => bound("GET", BLOCKS, { ...filters, pageToken }).then(byToken("memories")),
    erase: () => bound("DELETE", `${storePath(store)}/scopes`, { scope: user }),
  };
}

function guard(entry) {
  return { path: entry.path, expected_version: entry.version };
}
