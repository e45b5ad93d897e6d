import { el } from "../dom.js";
import { explain } from "../text.js";

const TOAST_MS = 5_000;
/** A little shorter, because others may be waiting. */
const QUEUED_TOAST_MS = 4_000;
/** With the one on screen, this is two causes of a credit for each of two players. */
const MAX_WAITING = 3;
/** Enough for all that one event causes. A reader has no use for older lines. */
const LINES_KEPT = 6;

const log = el("div", { class: "spoken", role: "log", "aria-live": "polite" });
const toasts = el("div", { class: "toasts", role: "status", "aria-atomic": "false" });
/** @type {{ text: string, weight: number }[]} queued messages, heaviest first */
const waiting = [];
/** @type {Element | null} the queued message that is on screen */
let showing = null;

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
 * Shows a passing message at once, in place of the last unless that one was queued.
 * @param {string} text
 */
export function toast(text) {
  for (const shown of [...toasts.children]) if (shown !== showing) shown.remove();
  const message = el("p", {}, text);
  toasts.append(message);
  setTimeout(() => message.remove(), TOAST_MS);
}

/**
 * Shows a passing message that later ones don't cut short. Such messages take turns, because
 * several at once would cover the clocks on a phone.
 * @param {string} text
 * @param {number} weight the heaviest goes next, and the lightest is dropped if too many wait
 */
export function queueToast(text, weight) {
  waiting.push({ text, weight });
  waiting.sort((one, another) => another.weight - one.weight).splice(MAX_WAITING);
  if (!showing) showNext();
}

function showNext() {
  showing?.remove();
  const next = waiting.shift();
  showing = next ? el("p", {}, next.text) : null;
  if (!showing) return;
  toasts.replaceChildren(showing);
  setTimeout(showNext, QUEUED_TOAST_MS);
}

/** @param {unknown} error from a request */
export const complain = (error) => toast(explain(error));
