/** @import { App } from "../../app/state.js" */
import { t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { attempt } from "../../net/api.js";
import { forgetPlayer, ownToken } from "../../net/identity.js";
import { hasErrorCode } from "../../net/request-error.js";
import { el } from "../../ui/dom.js";
import { showError } from "../../ui/notices.js";
import { card } from "./form.js";
import { askIfPlaying } from "./leave-match.js";

/**
 * Builds the buttons that log out this device, or every device.
 * @param {App} app
 */
export function logoutCard(app) {
  /**
   * @param {boolean} everywhere
   * @param {AbortSignal} [signal]
   */
  async function logOut(everywhere, signal) {
    await attempt("/me/logout", ownToken(), { everywhere }, signal).catch((error) => {
      // This login has ended already. That says nothing of the player's other logins.
      if (everywhere || !hasErrorCode(error, "unauthorized")) throw error;
    });
    forgetPlayer(pathTo("lobby"));
  }

  /** @type {(label: "account.logOut" | "account.logOutAll", everywhere: boolean) => HTMLElement} */
  const button = (label, everywhere) =>
    el(
      "button",
      {
        class: "button",
        onclick: () =>
          askIfPlaying(app, label, (signal) => logOut(everywhere, signal)).catch(showError),
      },
      t(label),
    );
  const buttons = [button("account.logOut", false), button("account.logOutAll", true)];
  return card(
    "account.logins",
    el("p", {}, t("account.logins.what")),
    el("div", { class: "actions" }, ...buttons),
  );
}
