// The forms to change the password, and to replace the recovery code.

/** @import { App } from "../../app/state.js" */
import { t } from "../../lib/i18n.js";
import { send } from "../../net/api.js";
import { ownToken, rotateToken } from "../../net/identity.js";
import { openDialog } from "../../ui/dialog.js";
import { el, setText } from "../../ui/dom.js";
import { toast } from "../../ui/notices.js";
import { keepRecoveryCode, recoveryCodeCard } from "../../ui/recovery-code.js";
import { card, form, newPasswordField, passwordField } from "./form.js";

/** @param {App} app */
export function passwordCard(app) {
  const old = passwordField("account.password");
  const chosen = newPasswordField("account.newPassword", () => app.account.player?.name ?? "");
  async function change() {
    const body = { password: old.input.value, new_password: chosen.input.value };
    // The server revokes the old token and closes its sockets, so we disconnect first.
    await app.socket.whileDisconnected(() =>
      rotateToken(() => send("PUT", "/me/password", ownToken(), body)),
    );
    old.input.value = chosen.input.value = "";
    chosen.input.dispatchEvent(new Event("input"));
    toast(t("account.changed"));
  }
  const what = el("p", {}, t("account.change.what"));
  return card(
    "account.change",
    form({ label: "account.change" }, change, old.root, chosen.root, what),
  );
}

/** @param {boolean} hasCode */
export function recoveryCard(hasCode) {
  const what = el("p", {}, t(hasCode ? "account.code.what" : "account.code.none"));

  function askForPassword() {
    const dialog = openDialog();
    const password = passwordField("account.password");
    async function renew() {
      const body = { password: password.input.value };
      keepRecoveryCode((await send("POST", "/me/recovery-code", ownToken(), body)).recovery_code);
      dialog.close();
      setText(what, t("account.code.what"));
      const shown = recoveryCodeCard();
      if (shown) root.after(shown);
      shown?.querySelector("h2")?.focus();
      shown?.scrollIntoView({ block: "nearest" });
    }
    const content = form({ label: "account.code.renew" }, renew, password.root);
    dialog.show(t("account.code"), el("div", { class: "dialog-form" }, content));
  }

  const button = el("button", { class: "button", onclick: askForPassword }, t("account.code.new"));
  /** @type {HTMLElement} */
  const root = card("account.code", what, button);
  return root;
}
