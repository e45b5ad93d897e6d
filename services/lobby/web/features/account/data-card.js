// Lets a player download their data, or delete it.

import { t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { attempt, send } from "../../net/api.js";
import { forgetPlayer, ownToken } from "../../net/identity.js";
import { openDialog } from "../../ui/dialog.js";
import { el } from "../../ui/dom.js";
import { showError } from "../../ui/notices.js";
import { card, form, passwordField } from "./form.js";

/**
 * @param {{ has_password: boolean, banned: boolean }} details a banned player can't delete their data
 */
export function dataCard({ has_password, banned }) {
  const actions = el(
    "div",
    { class: "actions" },
    el(
      "button",
      { class: "button", onclick: () => download().catch(showError) },
      t("account.export"),
    ),
    !banned &&
      el(
        "button",
        { class: "button", onclick: () => askToDelete(has_password) },
        t("account.delete"),
      ),
  );
  return card("account.data", el("p", {}, t("account.data.what")), actions);
}

async function download() {
  const { next, ...all } = await send("GET", "/me/export", ownToken());
  for (let before = next; before;) {
    const page = await send("GET", `/me/export?before=${before}`, ownToken());
    all.matches.push(...page.matches);
    before = page.next;
  }
  const href = URL.createObjectURL(
    new Blob([JSON.stringify(all, null, 2)], { type: "application/json" }),
  );
  el("a", { href, download: "picas.json" }).click();
}

/** @param {boolean} hasPassword */
function askToDelete(hasPassword) {
  const dialog = openDialog();
  const password = passwordField("account.password");
  async function deleteAccount() {
    await attempt("/me/delete", ownToken(), { password: password.input.value }, dialog.signal);
    forgetPlayer(pathTo("lobby"));
  }
  const content = form(
    { label: "account.delete.yes", tone: "danger" },
    deleteAccount,
    el("p", {}, t("account.delete.what")),
    hasPassword && password.root,
  );
  dialog.show(t("account.delete"), el("div", { class: "dialog-form" }, content));
}
