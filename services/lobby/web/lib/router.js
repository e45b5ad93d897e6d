/** @import { RouteName } from "./config.js" */
import { ROUTES } from "./config.js";
import { Emitter } from "./emitter.js";

/**
 * @typedef {object} Route
 * @property {RouteName | null} name null if no route has this address
 * @property {Record<string, string>} params the values of the path's `{placeholders}`
 * @property {URLSearchParams} query
 */

const PLACEHOLDER = /\{(\w+)\}/g;

/**
 * Fires just before a link or `navigate` changes the address.
 * @type {Emitter<void>}
 */
export const leaving = new Emitter();

/**
 * Fires after the address has changed.
 * @type {Emitter<void>}
 */
export const navigated = new Emitter();

/**
 * Returns the path of a route.
 * @param {RouteName} name
 * @param {string[]} values one for each of the path's `{placeholders}`, in order
 */
export const pathTo = (name, ...values) =>
  ROUTES[name].path.replace(PLACEHOLDER, () => values.shift() ?? "");

/** @returns {Route} the route of the current address */
export function currentRoute() {
  const query = new URLSearchParams(location.search);
  for (const name of /** @type {RouteName[]} */ (Object.keys(ROUTES))) {
    const pattern = ROUTES[name].path.replace(PLACEHOLDER, "(?<$1>[^/]+)");
    const found = location.pathname.match(`^${pattern}$`);
    if (found) return { name, params: { ...found.groups }, query };
  }
  return { name: null, params: {}, query };
}

/**
 * @param {string} url a path, with or without a query string
 * @param {{ replace?: boolean }} [options] `replace` removes the current address from the history
 */
export function navigate(url, { replace = false } = {}) {
  if (url === location.pathname + location.search) return;
  leaving.emit();
  history[replace ? "replaceState" : "pushState"](null, "", url);
  navigated.emit();
}

/**
 * Stores a value with the current entry of the history, for when the player comes back to it.
 * @param {string} name
 * @param {unknown} value
 */
export const remember = (name, value) =>
  history.replaceState({ ...history.state, [name]: value }, "");

/**
 * @param {string} name
 * @returns {any} undefined unless the player has been at this entry of the history before
 */
export const remembered = (name) => history.state?.[name];

/** Handles Back, Forward and the page's own links without a reload, which would drop the socket. */
export function startRouter() {
  addEventListener("popstate", () => navigated.emit());
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    if (link?.origin !== location.origin || link.download || link.target) return;
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(link.pathname + link.search);
  });
}
