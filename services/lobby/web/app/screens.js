// Loads a screen's code, styles and strings when it is first needed, and shows it.

/** @import { RouteName } from "../lib/config.js" */
/** @import { App } from "./state.js" */
import { DownloadError } from "../lib/assets.js";
import { loadBundle } from "../lib/bundles.js";
import { ROUTES } from "../lib/config.js";
import { hasStrings, t } from "../lib/i18n.js";
import { sleep } from "../lib/timer.js";
import { setChildren } from "../ui/dom.js";
import { loadFailed, loading } from "../ui/placeholder.js";

/**
 * The argument of the `screen` function that each `features/NAME/screen.js` exports.
 * @typedef {object} ScreenContext
 * @property {HTMLElement} root the `<main>` element to fill, which starts with a loading message
 * @property {App} app
 * @property {Record<string, string>} params the values of the path's `{placeholders}`
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal aborted when the player leaves the screen
 */

/** During a match the player's clock may be running, so a failed load is retried this often. */
const RETRY_IN_MATCH_MS = 2_000;

/** @type {Map<RouteName, (context: ScreenContext) => void>} */
const screens = new Map();

/**
 * Loads all that a screen needs, in parallel.
 * @param {RouteName} name
 */
export async function loadScreen(name) {
  screens.set(name, (await loadBundle(ROUTES[name])).screen);
}

/**
 * Shows a screen at once if it is loaded, and otherwise as soon as it is.
 * @param {RouteName} name
 * @param {ScreenContext} context
 */
export function showScreen(name, context) {
  if (context.signal.aborted) return;
  setChildren(context.root, loading());
  const screen = screens.get(name);
  if (screen && hasStrings(ROUTES[name].strings)) return screen(context);
  const show = () => showScreen(name, context);
  // A failed `import()` can be cleared only by reloading the page.
  const reload = () => location.reload();
  loadScreen(name).then(show, (error) =>
    error instanceof DownloadError
      ? offerRetry(context, show)
      : setChildren(context.root, loadFailed(t("error.offline"), reload)),
  );
}

/**
 * Says that a screen did not load. It is tried again on request, or when the socket reconnects.
 * @param {ScreenContext} context
 * @param {() => void} show
 */
function offerRetry({ root, app, signal }, show) {
  const waiting = new AbortController();
  function retry() {
    if (waiting.signal.aborted) return;
    waiting.abort();
    show();
  }
  setChildren(root, loadFailed(t("error.offline"), retry));
  app.welcomed.on(retry, waiting.signal);
  if (app.matches.live) sleep(RETRY_IN_MATCH_MS, signal).then(retry);
}

/**
 * Loads a screen in the background when the browser is idle. A failure is ignored, because
 * `showScreen` will try again.
 * @param {RouteName} name
 */
export function prefetchScreen(name) {
  const load = () => loadScreen(name).catch(() => {});
  if (typeof requestIdleCallback === "function") requestIdleCallback(load, { timeout: 1_000 });
  else setTimeout(load);
}
