// Reads the settings that the server wrote into the page.

/** @typedef {keyof typeof import("../routes.json")} RouteName */

/**
 * An entry of `routes.json`, with what its screen needs beyond the files that every page loads.
 * @typedef {object} RouteConfig
 * @property {string} path a pattern such as `/m/{match}`
 * @property {string[]} files its modules and style sheets
 * @property {string[]} strings the folders whose strings it uses
 */

/** @param {string} name */
const meta = (name) => document.querySelector(`meta[name=${name}]`)?.getAttribute("content") ?? "";

/** @type {Record<RouteName, RouteConfig>} */
export const ROUTES = JSON.parse(document.getElementById("routes")?.textContent ?? "{}");

export const SOCKET_URL = meta("socket-url") || `${location.origin.replace(/^http/, "ws")}/ws/v1`;

/**
 * Whether this server has guests, a database, logins by password, or a host platform.
 * @param {"guests" | "records" | "passwords" | "platform"} feature
 */
export const serverHas = (feature) => meta("features").split(" ").includes(feature);
