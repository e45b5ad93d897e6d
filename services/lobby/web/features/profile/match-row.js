/** @import { MatchRecord } from "../../net/http.js" */
import { formatDate, isKey, t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { el } from "../../ui/dom.js";
import { nameLink } from "../../ui/player.js";
import { formatRatingChange } from "../../ui/rating.js";
import { termList } from "../../ui/terms.js";

const OUTCOME_LABELS = /** @type {const} */ ({
  won: "profile.won",
  lost: "profile.lost",
  annulled: "profile.annulled",
  void: "result.void",
  aborted: "result.aborted",
  cancelled: "result.cancelled",
});

/**
 * Builds one line of a player's history.
 * @param {MatchRecord} match
 * @param {string} id the player whose history this is
 */
export function matchRow(
  { id: match, result, terms, players, ended_at_ms, ratings, annulled },
  id,
) {
  const [seat, rival] =
    players[0].id === id ? /** @type {const} */ ([0, 1]) : /** @type {const} */ ([1, 0]);
  const undecided =
    result.reason === "void" || result.reason === "cancelled" ? result.reason : "aborted";
  const outcome = annulled
    ? "annulled"
    : result.winner === null
      ? undecided
      : result.winner === seat
        ? "won"
        : "lost";
  const reason = `profile.${result.reason}`;
  const how = result.winner !== null && isKey(reason) ? [t(reason)] : [];
  return el(
    "li",
    { class: "played", "data-outcome": outcome },
    el("h3", {}, el("small", {}, t("live.versus")), nameLink(players[rival])),
    el(
      "a",
      { class: "link", href: pathTo("match", match) },
      t(OUTCOME_LABELS[outcome]),
      ratings && ` ${formatRatingChange(ratings[seat])}`,
    ),
    el("small", {}, [formatDate(ended_at_ms), ...how].join(" · ")),
    termList(terms),
  );
}
