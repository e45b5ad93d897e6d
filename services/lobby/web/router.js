import { Topic } from "./topic.js";

/** The screens that are at the path of their name. */
const NAMED = /** @type {const} */ (["rules", "account", "leaderboard"]);

/** @typedef {typeof NAMED[number] | "lobby" | "match" | "review" | "invite" | "profile"} Screen */
/** @typedef {{ screen: Screen, id: string }} Route */

/** @type {Topic<void>} */
export const navigated = new Topic();

/** @param {string} id */
export const matchPath = (id) => `/m/${id}`;

/** @param {string} id */
export const reviewPath = (id) => `/m/${id}/review`;

/** @param {string} id */
export const invitePath = (id) => `/o/${id}`;

/** @param {string} id */
export const profilePath = (id) => `/u/${id}`;

/** @returns {Route} */
export function route() {
  const [, kind, id = "", page] = location.pathname.split("/");
  if (kind === "m") return { screen: page === "review" ? "review" : "match", id };
  if (kind === "o") return { screen: "invite", id };
  if (kind === "u") return { screen: "profile", id };
  return { screen: NAMED.find((name) => name === kind) ?? "lobby", id: "" };
}

/**
 * @param {string} path
 * @param {{ replace?: boolean }} [options] `replace` keeps the page left out of the history
 */
export function navigate(path, { replace = false } = {}) {
  if (path === location.pathname) return;
  history[replace ? "replaceState" : "pushState"](null, "", path);
  navigated.emit();
}

/** Follows the page's own links without a load, which would drop the socket. */
export function startRouter() {
  addEventListener("popstate", () => navigated.emit());
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    if (link?.origin !== location.origin || link.download) return;
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(link.pathname);
  });
}
