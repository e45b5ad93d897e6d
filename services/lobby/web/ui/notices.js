import { formatDuration, isKey, t } from "../lib/i18n.js";
import { RequestError, hasErrorCode } from "../net/request-error.js";
import { el } from "./dom.js";

const TOAST_MS = 5_000;
/** A queued toast is shown for less time, because others may be waiting. */
const QUEUED_TOAST_MS = 4_000;
/** With the toast on screen, this allows for two credits for each of the two players. */
const MAX_WAITING = 3;
/** This is enough for all the announcements that one event causes. */
const LINES_KEPT = 6;

const log = el("div", { class: "sr-only", role: "log", "aria-live": "polite" });
const toasts = el("div", { class: "toasts", role: "status", "aria-atomic": "false" });
/**
 * The queued toasts are sorted by priority, highest first.
 * @type {{ text: string, priority: number }[]}
 */
const waiting = [];
/**
 * This is the queued toast that is on screen.
 * @type {Element | null}
 */
let showing = null;

/** Screen readers announce a live region only if it was on the page before its text was added. */
export const noticeRegions = [log, toasts];

/**
 * Announces text to screen readers, without showing it.
 * @param {string} text
 */
export function announce(text) {
  log.append(el("p", {}, text));
  if (log.childElementCount > LINES_KEPT) log.firstElementChild?.remove();
}

/**
 * Shows a toast at once. It replaces the previous toast, unless that one came from the queue.
 * @param {string} text
 */
export function toast(text) {
  for (const shown of [...toasts.children]) if (shown !== showing) shown.remove();
  const message = el("p", {}, text);
  toasts.append(message);
  setTimeout(() => message.remove(), TOAST_MS);
}

/**
 * Queues a toast, which later ones do not replace. Queued toasts are shown one at a time, because
 * several would cover the clocks on a phone.
 * @param {string} text
 * @param {number} priority the highest is shown next, and the lowest is dropped if the queue is full
 */
export function queueToast(text, priority) {
  waiting.push({ text, priority });
  waiting.sort((one, another) => another.priority - one.priority).splice(MAX_WAITING);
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

/**
 * Returns the message to show for a failed request.
 * @param {unknown} error
 */
export function errorMessage(error) {
  const { code, retryAfterMs } =
    error instanceof RequestError ? error : new RequestError("unknown");
  const key = `error.${code}`;
  return t(isKey(key) ? key : "error.unknown", {
    time: formatDuration(Math.ceil(retryAfterMs / 60_000) * 60_000),
  });
}

/**
 * Shows a failed request's message as a toast, unless the player had already given up on it.
 * @param {unknown} error
 */
export function showError(error) {
  if (!hasErrorCode(error, "abandoned")) toast(errorMessage(error));
}
