/** @import { Bundle } from "./config.js" */
import { importModule, loadFile } from "./assets.js";
import { PARTS } from "./config.js";
import { loadStrings } from "./i18n.js";

/**
 * The module of each entry of `parts.json`.
 * @typedef {object} Parts
 * @property {typeof import("../features/friends/online-list.js")} friendList
 * @property {typeof import("../features/lobby/live-list.js")} liveList
 * @property {typeof import("../features/tournament-list/list.js")} tournamentList
 * @property {typeof import("../app/frame.js")} frame
 * @property {typeof import("../features/phrases/phrases.js")} phrases
 * @property {typeof import("../features/relation/rivalry.js")} rivalry
 */

/**
 * Loads a module together with its imports, styles and strings, all in parallel.
 * @param {Bundle} bundle
 */
export async function loadBundle({ entry, files, strings }) {
  await Promise.all([...files.map(loadFile), loadStrings(strings)]);
  return importModule(entry);
}

/**
 * Loads a part of a screen that most visits don't need.
 * @template {keyof Parts} Name
 * @param {Name} name
 * @returns {Promise<Parts[Name]>}
 */
export const loadPart = (name) => loadBundle(PARTS[name]);
