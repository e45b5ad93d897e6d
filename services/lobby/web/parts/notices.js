import { el } from "../dom.js";
import { explain } from "../text.js";

const TOAST_MS = 5_000;
/** Enough for all that one event causes. A reader has no use for older lines. */
const LINES_KEPT = 6;

const log = el("div", { class: "spoken", role: "log", "aria-live": "polite" });
const toasts = el("div", { class: "toasts", role: "status" });

/** Live regions are only heard if they were on the page before their text. */
export const noticeRegions = [log, toasts];

/**
 * Says something to screen readers only.
 * @param {string} text
 */
export function announce(text) {
  log.append(el("p", {}, text));
  if (log.childElementCount > LINES_KEPT) log.firstElementChild?.remove();
}

/**
 * Shows a passing message, in place of the last.
 * @param {string} text
 */
export function toast(text) {
  const message = el("p", {}, text);
  toasts.replaceChildren(message);
  setTimeout(() => message.remove(), TOAST_MS);
}

/** @param {unknown} error from a request */
export const complain = (error) => toast(explain(error));
