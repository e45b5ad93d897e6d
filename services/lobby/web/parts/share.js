import { language } from "../preferences.js";
import { t } from "../text.js";
import { toast } from "./notices.js";

/**
 * A link to send. A messaging app fetches its preview without the reader's language, so the link
 * carries the sender's.
 * @param {string} path
 */
export const absolute = (path) =>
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
  const url = absolute(path);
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
  if (!(await share({ title: "Picas", text, url: absolute(path) }))) await copyLink(path);
}
