/** @import { App } from "../../app/state.js" */
/** @import { StringKey } from "../../lib/string-keys.js" */
import { t } from "../../lib/i18n.js";
import { confirmAction } from "../../ui/dialog.js";

/**
 * Runs an action after which this device is no longer the same player. During a match it asks first.
 * @param {App} app
 * @param {StringKey} label names the action
 * @param {(signal?: AbortSignal) => Promise<unknown>} action
 */
export async function askIfPlaying(app, label, action) {
  if (!app.matches.live) return action();
  const labels = {
    title: t("account.playing"),
    question: t("account.playing.what"),
    no: t("account.playing.stay"),
    yes: t(label),
  };
  confirmAction(labels, action);
}
