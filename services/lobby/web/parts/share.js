import { t } from "../text.js";
import { toast } from "./notices.js";

/** @param {string} path */
export const absolute = (path) => new URL(path, location.origin).href;

/** @param {string} path */
export async function copyLink(path) {
  const url = absolute(path);
  try {
    await navigator.clipboard.writeText(url);
    toast(t("share.copied"));
  } catch {
    // There is no clipboard on plain HTTP, as when a server on the local network is used.
    toast(t("share.byHand", { url }));
  }
}

export const canShare = () => "share" in navigator;

/**
 * Opens the device's share sheet.
 * @param {string} path
 * @param {string} text
 */
export async function shareLink(path, text) {
  try {
    await navigator.share({ title: "Picas", text, url: absolute(path) });
  } catch (error) {
    const dismissed = error instanceof DOMException && error.name === "AbortError";
    if (!dismissed) await copyLink(path);
  }
}
