// The pieces that both pages of the console are made of.

/** @import { StringKey } from "../../lib/string-keys.js" */
/** @import { AuditEntry } from "../../net/http.js" */
/** @import { Player } from "../../net/protocol.js" */
/** @import { Child } from "../../ui/dom.js" */
import { formatDateAndTime, formatDuration, isKey, plural, t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { el } from "../../ui/dom.js";
import { nameTag } from "../../ui/player.js";

export const DAY_MS = 24 * 3600 * 1000;

/** @type {(title: StringKey, ...content: Child[]) => HTMLElement} */
export const section = (title, ...content) =>
  el(
    "section",
    { class: "card listing", "aria-label": t(title) },
    el("div", { class: "listing-head" }, el("h2", {}, t(title))),
    ...content,
  );

/** @type {(rows: HTMLElement[], empty: StringKey) => HTMLElement} */
export const list = (rows, empty) =>
  rows.length ? el("ul", {}, ...rows) : el("p", { class: "empty" }, t(empty));

/** @type {(...content: Child[]) => HTMLElement} */
export const entry = (...content) => el("li", { class: "console-row" }, ...content);

/** @type {(...parts: (string | null | false)[]) => HTMLElement} */
export const details = (...parts) => el("small", {}, parts.filter(Boolean).join(" · "));

/** @param {Player} player */
export const fileLink = (player) =>
  player.deleted || player.bot
    ? el("span", { class: "name" }, ...nameTag(player))
    : el(
        "a",
        { class: "name", href: `${pathTo("moderation")}?player=${player.id}` },
        ...nameTag(player),
      );

/** @param {string} match */
export const reviewLink = (match) =>
  el("a", { class: "link", href: pathTo("review", match) }, t("console.review"));

/** @param {number} ms */
export const formatBan = (ms) => (ms % DAY_MS ? formatDuration(ms) : plural("days", ms / DAY_MS));

/** @param {AuditEntry} logged */
export function auditRow({ at_ms, moderator, action, player, rival, match, detail, reason }) {
  const key = `logged.${action}`;
  const shown = action === "ban" && detail ? formatBan(Number(detail)) : detail;
  return entry(
    el(
      "h3",
      {},
      `${isKey(key) ? t(key) : action}${shown ? ` (${shown})` : ""}: `,
      player ? fileLink(player) : null,
      ...(rival ? [t("live.versus"), fileLink(rival)] : []),
    ),
    !!reason && el("p", { dir: "auto" }, reason),
    details(moderator ? moderator.name : t("console.operator"), formatDateAndTime(at_ms)),
    match ? reviewLink(match) : null,
  );
}
