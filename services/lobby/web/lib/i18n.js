// Translates strings, and formats numbers and times, in the player's language.

/** @import { StringKey } from "./string-keys.js" */
import { importModule } from "./assets.js";
import { SITE_NAME } from "./config.js";
import { language } from "./preferences.js";

/** @typedef {typeof language.value} Language */

/**
 * Holds, for each language, the strings that have been loaded and the folders that they came from.
 * @type {Record<Language, { strings: Record<string, string>, folders: Set<string> }>}
 */
const catalogs = {
  en: { strings: {}, folders: new Set() },
  es: { strings: {}, folders: new Set() },
};

const catalog = () => catalogs[language.value];

/**
 * Loads the `strings.LANGUAGE.js` file of each folder.
 * @param {string[]} folders
 * @param {Language} [code]
 */
export function loadStrings(folders, code = language.value) {
  const loads = folders.map(async (folder) => {
    const module = await importModule(`${folder}/strings.${code}.js`);
    Object.assign(catalogs[code].strings, module.default);
    catalogs[code].folders.add(folder);
  });
  return Promise.all(loads);
}

/**
 * Whether these folders' strings are loaded in the current language.
 * @param {string[]} folders
 */
export const hasStrings = (folders) => folders.every((folder) => catalog().folders.has(folder));

/** The language that the player chose last, which may still be loading. */
let requested = language.value;

/**
 * Changes the language, after loading in it all the strings that are in use. If the player chooses
 * again in the meantime, the later choice wins.
 * @param {Language} code
 */
export async function switchLanguage(code) {
  requested = code;
  // The player may reload or close the page before the strings have come.
  language.store(code);
  // A screen may load more strings while we wait, so we check again after each round.
  const missing = () =>
    [...catalog().folders].filter((folder) => !catalogs[code].folders.has(folder));
  while (missing().length > 0) await loadStrings(missing(), code);
  if (requested === code) language.value = code;
}

/**
 * Returns a string in the player's language, with its `{placeholders}` filled. `{site}` is the site's name.
 * @param {StringKey} key
 * @param {Record<string, string | number>} [values]
 */
export function t(key, values = {}) {
  return catalog().strings[key].replace(/\{(\w+)\}/g, (_, name) =>
    name === "site" ? SITE_NAME : String(values[name]),
  );
}

/**
 * Checks a key that was built from a server's message, since the server may be newer than this page.
 * @param {string} key
 * @returns {key is StringKey}
 */
export const isKey = (key) => Object.hasOwn(catalog().strings, key);

/**
 * Returns a count with its noun, such as "3 guesses".
 * @param {"guesses" | "exact" | "present" | "codes" | "codesLeft" | "slips" | "games" | "wins" | "losses" | "points" | "players" | "rounds" | "matches" | "days"} noun
 * @param {number} count
 */
export function plural(noun, count) {
  // The noun agrees with the number as it is shown, which may have been rounded to 1.
  const shown = formatNumber(count);
  return t(`count.${noun}.${shown === "1" ? "one" : "other"}`, { count: shown });
}

/**
 * Formats a number in the player's language. Only a number under 100 keeps a decimal.
 * @param {number} value
 */
export const formatNumber = (value) =>
  value.toLocaleString(language.value, { maximumFractionDigits: value < 100 ? 1 : 0 });

/**
 * Puts spaces between digits, which makes a screen reader say each digit, not one number.
 * @param {string} digits
 */
export const spellOut = (digits) => [...digits].join(" ");

/**
 * Formats a duration, such as "1 min 30 s" or "2 h". The units are the same in every language.
 * @param {number} ms
 */
export function formatDuration(ms) {
  const seconds = Math.round(ms / 100) / 10;
  if (seconds > 3600) {
    const rest = Math.floor((seconds % 3600) / 60);
    return `${Math.floor(seconds / 3600)} h${rest ? ` ${rest} min` : ""}`;
  }
  const minutes = Math.floor(seconds / 60);
  const rest = (seconds % 60).toLocaleString(language.value, { maximumFractionDigits: 1 });
  if (minutes === 0) return `${rest} s`;
  return rest === "0" ? `${minutes} min` : `${minutes} min ${rest} s`;
}

/** @param {number} ms a Unix time */
export const formatDate = (ms) =>
  new Date(ms).toLocaleDateString(language.value, { dateStyle: "medium" });

/** @param {number} ms a Unix time */
export const formatDateAndTime = (ms) =>
  new Date(ms).toLocaleString(language.value, { dateStyle: "medium", timeStyle: "short" });
