import { SITE_NAME, hostUrl } from "../lib/config.js";
import { t } from "../lib/i18n.js";
import { language } from "../lib/preferences.js";
import { toast } from "./notices.js";

/**
 * Returns the full URL to share, which is the host platform's if it has one. Our own includes the sender's
 * language, because a messaging app fetches the preview without saying what the reader's language is.
 * @param {string} path
 */
export const shareUrl = (path) =>
  hostUrl("link-template", path) ||
  location.origin + path + (language.value === "en" ? "" : `?lang=${language.value}`);

/**
 * @param {string} text
 * @returns {Promise<boolean>} false on plain HTTP, which has no clipboard, or if the browser refuses
 */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}

/** @param {string} path */
export async function copyLink(path) {
  const url = shareUrl(path);
  toast((await copy(url)) ? t("share.copied") : t("share.byHand", { url }));
}

export const canShare = () => "share" in navigator;

/**
 * Opens the device's share sheet.
 * @param {ShareData} data
 * @returns {Promise<boolean>} whether it opened, even if the player then dismissed it
 */
export async function share(data) {
  try {
    await navigator.share(data);
    return true;
  } catch (error) {
    return error instanceof DOMException && error.name === "AbortError";
  }
}

/**
 * @param {string} path
 * @param {string} text
 */
export async function shareLink(path, text) {
  if (!(await share({ title: SITE_NAME, text, url: shareUrl(path) }))) await copyLink(path);
}
