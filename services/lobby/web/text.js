import { Refusal } from "./net/refusal.js";
import { language } from "./preferences.js";

/** @import { en } from "./strings/en.js" */
/** @typedef {keyof typeof en} Key */

/** @type {(code: typeof language.value) => Promise<typeof en>} only the one in use is fetched */
const fetchStrings = async (code) => (await import(`./strings/${code}.js`))[code];

let strings = await fetchStrings(language.value);

/** @param {typeof language.value} code */
export async function switchLanguage(code) {
  strings = await fetchStrings(code).catch(() => Promise.reject(new Refusal("offline")));
  language.value = code;
}

/**
 * A string in the player's language, with its `{placeholders}` filled.
 * @param {Key} key
 * @param {Record<string, string | number>} [values]
 */
export function t(key, values = {}) {
  return strings[key].replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}

/**
 * For keys built from what the server sent, which may be newer than this page.
 * @param {string} key
 * @returns {key is Key}
 */
export const isKey = (key) => Object.hasOwn(strings, key);

/**
 * @param {"guesses" | "exact" | "present" | "codes" | "slips" | "games" | "wins" | "losses"} noun
 * @param {number} count
 */
export const counted = (noun, count) =>
  t(`count.${noun}.${count === 1 ? "one" : "other"}`, { count: figure(count) });

/**
 * A number as the player's language writes it. Only a small one keeps a decimal.
 * @param {number} value
 */
export const figure = (value) =>
  value.toLocaleString(language.value, { maximumFractionDigits: value < 100 ? 1 : 0 });

/**
 * What to tell the player about a failed request.
 * @param {unknown} error
 */
export function explain(error) {
  const { code, waitMs } = error instanceof Refusal ? error : new Refusal("unknown");
  const key = `error.${code}`;
  return t(isKey(key) ? key : "error.unknown", {
    time: duration(Math.ceil(waitMs / 60_000) * 60_000),
  });
}

/**
 * Spaces make a screen reader say each digit, rather than one large number.
 * @param {string} digits
 */
export const spell = (digits) => [...digits].join(" ");

/**
 * A length of time, such as "5 min" or "1 min 30 s". The symbols are the same in every language.
 * @param {number} ms
 */
export function duration(ms) {
  const seconds = Math.round(ms / 100) / 10;
  const minutes = Math.floor(seconds / 60);
  const rest = (seconds % 60).toLocaleString(language.value, { maximumFractionDigits: 1 });
  if (minutes === 0) return `${rest} s`;
  return rest === "0" ? `${minutes} min` : `${minutes} min ${rest} s`;
}

/** @param {number} ms since 1970 */
export const day = (ms) => new Date(ms).toLocaleDateString(language.value, { dateStyle: "medium" });
