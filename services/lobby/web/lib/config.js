// Reads the settings that the server wrote into the page.

/** @typedef {keyof typeof import("../routes.json")} RouteName */

/**
 * A module, with what it needs beyond the files that every page loads.
 * @typedef {object} Bundle
 * @property {string} entry the module's path
 * @property {string[]} files its modules and style sheets
 * @property {string[]} strings the folders whose strings it uses
 */

/** @typedef {Bundle & { path: string }} RouteConfig `path` is a pattern such as `/m/{match}` */

/** @param {string} name */
const meta = (name) => document.querySelector(`meta[name=${name}]`)?.getAttribute("content") ?? "";

/** @param {string} id */
const table = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "{}");

/** @type {Record<RouteName, RouteConfig>} */
export const ROUTES = table("routes");

/** @type {Record<keyof typeof import("../parts.json"), Bundle>} */
export const PARTS = table("parts");

/** The prefix of every path on this server, such as `/games/picas`. It is usually empty. */
export const BASE_PATH = meta("base-path");

/** The prefix of this server's names in the browser's storage, which servers on one origin share. */
export const NAMESPACE = `picas${BASE_PATH}`;

export const SOCKET_URL =
  meta("socket-url") || `${location.origin.replace(/^http/, "ws")}${BASE_PATH}/ws/v1`;

/**
 * Whether this server has guests, a database, logins by password, or a host platform.
 * @param {"guests" | "records" | "passwords" | "platform"} feature
 */
export const serverHas = (feature) => meta("features").split(" ").includes(feature);

export const SITE_NAME = meta("application-name");
export const LOGO = meta("logo");

/** The origins that may frame the page. A `*` in one stands for any subdomain. */
export const FRAME_ANCESTORS = meta("frame-ancestors").split(" ").filter(Boolean);

/**
 * Returns the host platform's address for one of our pages, or for logging in on the way to it. It is
 * empty if the operator has given none.
 * @param {"link-template" | "login-url"} kind
 * @param {string} path
 */
export const hostUrl = (kind, path) =>
  meta(kind).split("{path}").join(path.slice(BASE_PATH.length));
