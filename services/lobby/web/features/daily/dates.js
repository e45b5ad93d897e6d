import { language } from "../../lib/preferences.js";
import { pathTo } from "../../lib/router.js";

const DAY_MS = 24 * 3600 * 1000;

/** @type {(date: string, days: number) => string} */
export const addDays = (date, days) =>
  new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);

/** @param {string} date */
export const formatDay = (date) =>
  new Date(date).toLocaleDateString(language.value, { dateStyle: "medium", timeZone: "UTC" });

/** @param {string} date */
export const pathToDay = (date) => `${pathTo("daily")}?date=${date}`;
