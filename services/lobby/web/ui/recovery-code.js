// Shows a new recovery code. The server can't show it again, so the tab keeps it until the player
// says that they have saved it.

import { t } from "../lib/i18n.js";
import { tabStorage } from "../lib/storage.js";
import { el } from "./dom.js";
import { toast } from "./notices.js";
import { copy } from "./share.js";

/** @param {string | null} code */
export const keepRecoveryCode = (code) => tabStorage.set("recovery-code", code);

/** Builds the card for the code that the player has yet to save, or returns null if there is none. */
export function recoveryCodeCard() {
  const code = tabStorage.get("recovery-code");
  if (typeof code !== "string") return null;
  const copyCode = async () => toast(t((await copy(code)) ? "recovery.copied" : "recovery.byHand"));
  function dismiss() {
    keepRecoveryCode(null);
    root.remove();
  }
  /** @type {HTMLElement} */
  const root = el(
    "section",
    { class: "card recovery", "aria-labelledby": "recovery-title" },
    el("h2", { id: "recovery-title", tabindex: -1 }, t("recovery.title")),
    el("p", {}, t("recovery.why")),
    el("code", { translate: "no" }, code),
    el(
      "div",
      { class: "actions" },
      el("button", { class: "button", onclick: copyCode }, t("recovery.copy")),
      el("button", { class: "button primary", onclick: dismiss }, t("recovery.saved")),
    ),
  );
  return root;
}
