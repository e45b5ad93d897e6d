import { BASE_PATH, NAMESPACE } from "../lib/config.js";
import { notifies } from "../lib/preferences.js";

let current = "";

/**
 * Shows a notification if this is news to a player who is in another tab, and takes away any earlier
 * one. It goes through the service worker, because a page on a phone can't show one itself.
 * @param {string} text what waits for the player now; empty if nothing does
 */
export async function notify(text) {
  const hasChanged = text !== current;
  const isNews = hasChanged && text !== "" && document.hidden;
  const isOutdated = hasChanged || !document.hidden;
  current = text;
  if (!isOutdated || !notifies.value || window.Notification?.permission !== "granted") return;
  const worker = await navigator.serviceWorker?.getRegistration(`${BASE_PATH}/`);
  // All tabs use one tag, so that the player gets one notification however many are open.
  const options = { tag: NAMESPACE, icon: new URL("../icon-192.png", import.meta.url).href };
  for (const shown of (await worker?.getNotifications(options)) ?? []) shown.close();
  if (isNews && text === current && worker?.active) await worker.showNotification(text, options);
}
