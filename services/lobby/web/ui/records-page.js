/** @import { ScreenContext } from "../app/screens.js" */
/** @import { Child } from "./dom.js" */
import { serverHas } from "../lib/config.js";
import { setChildren } from "./dom.js";
import { errorMessage } from "./notices.js";
import { loadFailed, notFound } from "./placeholder.js";

/**
 * Shows a page about the player's own records, as soon as we know who they are. If it fails to load,
 * it is tried again on request and on reconnecting.
 * @param {ScreenContext} context
 * @param {() => Promise<Child[]>} build
 * @param {string} [className]
 */
export function showOwnRecords({ root, app, signal }, build, className = "records-page narrow") {
  if (!serverHas("records")) return setChildren(root, notFound("page"));
  let isDue = true;

  async function load() {
    if (!isDue || !app.account.player) return;
    isDue = false;
    try {
      setChildren(root, ...(await build()));
      root.className = className;
    } catch (error) {
      isDue = true;
      setChildren(root, loadFailed(errorMessage(error), load));
    }
  }

  app.welcomed.on(load, signal);
  load();
}
