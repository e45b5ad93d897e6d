// Shows a new recovery code. The server can't show it again, so the tab keeps it until the player
// says that they have saved it.

import { t } from "../lib/i18n.js";
import { tabStorage } from "../lib/storage.js";
import { tabChannel } from "../lib/tabs.js";
import { ownToken } from "../net/identity.js";
import { el } from "./dom.js";
import { toast } from "./notices.js";
import { copy } from "./share.js";

function dismiss() {
  tabStorage.set("recovery-code", null);
  document.querySelector(".recovery")?.remove();
}

/** A code that another tab still shows has stopped working when there is a new one. */
const dismissInOtherTabs = tabChannel("recovery-code", dismiss);

/** @param {string} code */
export function keepRecoveryCode(code) {
  dismiss();
  dismissInOtherTabs(null);
  tabStorage.set("recovery-code", code);
}

/** Builds the card for the code that the player has yet to save, or returns null if there is none. */
export function recoveryCodeCard() {
  const code = tabStorage.get("recovery-code");
  if (typeof code !== "string" || !ownToken()) return null;
  const copyCode = async () => toast(t((await copy(code)) ? "recovery.copied" : "recovery.byHand"));
  return el(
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
}
