// All that decides what a page shows is in the URL's fragment, so any view can be shared as a link.

/** @typedef {{ page: string, name: string, query: Record<string, string> }} Route */

/** @returns {Route} */
export function currentRoute() {
  const [path = "", query = ""] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/);
  const [page, name = ""] = path.split("/").map(decoded);
  return { page: page || "rollouts", name, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** @param {string} part */
function decoded(part) {
  return new URLSearchParams(`part=${part}`).get("part") ?? "";
}

/**
 * @param {string} page
 * @param {string} [name]
 * @param {Route["query"]} [query]
 */
export function link(page, name = "", query = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const path = [page, name].filter(Boolean).map(encodeURIComponent).join("/");
  return given.size > 0 ? `#/${path}?${given}` : `#/${path}`;
}

/**
 * The current page, with these parameters changed. An empty one is dropped.
 * @param {Route["query"]} changes
 */
export function linkHere(changes) {
  const { page, name, query } = currentRoute();
  return link(page, name, { ...query, ...changes });
}

/** What a sign-in link holds, which is then wiped from the address bar. Only the demo's links hold a token. */
export function takeSignIn() {
  if (!/^#(code|token)=/.test(location.hash)) return null;
  const given = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, "", link("rollouts"));
  return { code: given.get("code"), token: given.get("token") };
}
