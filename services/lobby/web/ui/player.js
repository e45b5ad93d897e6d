/** @import { Player } from "../net/protocol.js" */
import { serverHas } from "../lib/config.js";
import { isKey, t } from "../lib/i18n.js";
import { pathTo } from "../lib/router.js";
import { el } from "./dom.js";
import { icon } from "./icon.js";

export const LEVELS = /** @type {const} */ (["easy", "medium", "hard"]);

/**
 * Returns the name to show. The names of bots and deleted players are translated.
 * @param {Player} player
 */
export function nameOf({ name, bot, deleted }) {
  const key = deleted ? "player.deleted" : `bot.${bot}`;
  return isKey(key) ? t(key) : name;
}

/**
 * Builds a player's name, with a badge for a bot or an account. The badge is a separate element, so
 * that a name cannot imitate it.
 * @param {Player} player
 */
export const nameTag = (player) => [
  el("bdi", {}, nameOf(player)),
  player.bot || player.bot_account ? el("span", { class: "badge" }, t("player.badge")) : null,
  player.account ? accountBadge() : null,
];

export const accountBadge = () =>
  el(
    "span",
    {
      class: "account-badge",
      role: "img",
      "aria-label": t("player.account"),
      title: t("player.account"),
    },
    icon("check"),
  );

/**
 * Builds the same as `nameTag`, as a link to the player's profile if they have one.
 * @param {Player} player
 */
export function nameLink(player) {
  const attributes = { class: "name", href: pathTo("profile", player.id) };
  if (serverHas("records") && !player.bot && !player.deleted)
    return el("a", attributes, ...nameTag(player));
  return el("span", { class: "name" }, ...nameTag(player));
}

/**
 * @param {Player} one
 * @param {Player} other
 */
export const versus = (one, other) => t("match.title", { one: nameOf(one), other: nameOf(other) });
