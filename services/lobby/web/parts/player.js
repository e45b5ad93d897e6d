/** @import { Player } from "../net/protocol.js" */
import { el } from "../dom.js";
import { isKey, t } from "../text.js";

export const LEVELS = /** @type {const} */ (["easy", "medium", "hard"]);

/**
 * A bot's name is ours, so it is translated. A person's is their own.
 * @param {Player} player
 */
export function nameOf({ name, bot }) {
  const key = `bot.${bot}`;
  return isKey(key) ? t(key) : name;
}

/**
 * The name, and for a bot the badge that a person can't get by calling themselves one.
 * @param {Player} player
 */
export const nameTag = (player) => [
  el("bdi", {}, nameOf(player)),
  player.bot ? el("span", { class: "badge" }, t("player.badge")) : null,
];

/**
 * @param {Player} one
 * @param {Player} other
 */
export const versus = (one, other) => t("match.title", { one: nameOf(one), other: nameOf(other) });
