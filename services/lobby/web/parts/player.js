/** @import { Player } from "../net/protocol.js" */
import { el } from "../dom.js";
import { has } from "../features.js";
import { profilePath } from "../router.js";
import { isKey, t } from "../text.js";
import { icon } from "./icon.js";

export const LEVELS = /** @type {const} */ (["easy", "medium", "hard"]);

/**
 * A bot's name is ours, so it is translated. A person's is their own.
 * @param {Player} player
 */
export function nameOf({ name, bot, deleted }) {
  const key = deleted ? "player.deleted" : `bot.${bot}`;
  return isKey(key) ? t(key) : name;
}

/**
 * The name, and for a bot or an account the badge that nobody can get by what they call themselves.
 * @param {Player} player
 */
export const nameTag = (player) => [
  el("bdi", {}, nameOf(player)),
  player.bot ? el("span", { class: "badge" }, t("player.badge")) : null,
  player.account ? seal() : null,
];

export const seal = () =>
  el(
    "span",
    { class: "seal", role: "img", "aria-label": t("player.account"), title: t("player.account") },
    icon("check"),
  );

/**
 * The same, as a link to the player's profile if they have one.
 * @param {Player} player
 */
export function nameLink(player) {
  const attributes = { class: "name", href: profilePath(player.id) };
  if (has("records") && !player.bot && !player.deleted)
    return el("a", attributes, ...nameTag(player));
  return el("span", { class: "name" }, ...nameTag(player));
}

/**
 * @param {Player} one
 * @param {Player} other
 */
export const versus = (one, other) => t("match.title", { one: nameOf(one), other: nameOf(other) });
