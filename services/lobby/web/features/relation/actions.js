/** @import { App } from "../../app/state.js" */
/** @import { Player } from "../../net/protocol.js" */
import { t } from "../../lib/i18n.js";
import { getRelation } from "../../net/friends.js";
import { el, setChildren } from "../../ui/dom.js";
import { ignoreTaps } from "../../ui/tap-guard.js";
import { openOfferForm } from "../lobby/offer-form.js";
import { reportButton } from "./report.js";
import { describeScore } from "./rivalry.js";
import { listToggle } from "./toggle.js";

/**
 * Builds the part of another player's profile with the score against them, and what can be done.
 * @param {App} app
 * @param {Player} player
 * @param {AbortSignal} signal
 */
export function relationActions(app, player, signal) {
  const root = el("div", { class: "relation" });

  async function load() {
    const own = app.account.player;
    root.hidden = own?.id === player.id;
    const relation = own && !root.hidden && (await getRelation(player.id).catch(() => null));
    if (!relation) return;
    const { follows, blocks, wins, losses } = relation;
    const hadFocus = root.contains(document.activeElement);
    const challenge = () => openOfferForm(app, "challenge", player);
    const block = listToggle("blocks", player, blocks, { style: "link", changed: load });
    ignoreTaps(root);
    setChildren(
      root,
      el(
        "p",
        {},
        blocks
          ? t("relation.blocked")
          : wins + losses
            ? describeScore(relation)
            : t("relation.new"),
      ),
      el(
        "div",
        {},
        !blocks &&
          el(
            "button",
            { class: "button small primary", onclick: challenge },
            t("relation.challenge"),
          ),
        !blocks && listToggle("follows", player, follows),
      ),
      el("div", {}, block, reportButton(player)),
    );
    if (hadFocus) block.focus();
  }

  app.welcomed.on(() => root.hasChildNodes() || load(), signal);
  load();
  return root;
}
