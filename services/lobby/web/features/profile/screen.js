/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { MatchRecord, Profile } from "../../net/http.js" */
/** @import { Format } from "../../net/protocol.js" */
import { formatDate, isKey, plural, t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { getGraph, getHistory, getProfile } from "../../net/records.js";
import { hasErrorCode } from "../../net/request-error.js";
import { el, setChildren } from "../../ui/dom.js";
import { guestNote } from "../../ui/guest-note.js";
import { errorMessage } from "../../ui/notices.js";
import { pagedList } from "../../ui/paged-list.js";
import { loadFailed, notFound } from "../../ui/placeholder.js";
import { nameLink, nameTag } from "../../ui/player.js";
import { formatRating, formatRatingChange } from "../../ui/rating.js";
import { termList } from "../../ui/terms.js";
import { relationActions } from "../relation/actions.js";
import { graph } from "./graph.js";
import { placings } from "./placings.js";

/** A rating whose deviation is above this is shown as provisional. */
const PROVISIONAL = 110;

const OUTCOME_LABELS = /** @type {const} */ ({
  won: "profile.won",
  lost: "profile.lost",
  void: "result.void",
  aborted: "result.aborted",
  cancelled: "result.cancelled",
});

/**
 * Shows a player's totals, ratings and matches.
 * @param {ScreenContext} context
 */
export function screen({ root, app, params: { player: id }, signal }) {
  const note = guestNote();
  function drawNote() {
    const { player } = app.account;
    if (note) note.hidden = player?.id !== id || !!player.account;
  }
  app.account.changed.on(drawNote, signal);
  drawNote();

  async function load() {
    try {
      const [profile, tournaments] = await Promise.all([getProfile(id), placings(id)]);
      const [head, ratings, history] = page(profile);
      root.className = "records-page";
      setChildren(
        root,
        head,
        note,
        relationActions(app, profile.player, signal),
        ratings,
        tournaments,
        history,
      );
    } catch (error) {
      if (hasErrorCode(error, "not_found")) return setChildren(root, notFound("player"));
      setChildren(root, loadFailed(errorMessage(error), load));
    }
  }
  load();
}

/** @param {Profile} profile */
function page(profile) {
  const { player, wins, losses, created_at_ms } = profile;
  const since = t(player.account ? "profile.since" : "profile.guestSince", {
    date: formatDate(created_at_ms),
  });
  const head = el(
    "div",
    { class: "records-head" },
    el("h1", { class: "name" }, ...nameTag(player)),
    el("p", {}, el("b", {}, `${plural("wins", wins)} · ${plural("losses", losses)}`)),
    el("p", {}, since),
  );
  const formats = /** @type {const} */ (["positional", "totals"]);
  const history = pagedList(
    "history",
    async (/** @type {string | undefined} */ before) => {
      const { matches, next } = await getHistory(player.id, before);
      return { rows: matches.map((match) => row(match, player.id)), next };
    },
    t("profile.none"),
  );
  return [
    head,
    !!player.account &&
      el("div", { class: "ratings" }, ...formats.map((format) => ratingCard(profile, format))),
    el(
      "section",
      { class: "card listing", "aria-labelledby": "history-title" },
      el("div", { class: "listing-head" }, el("h2", { id: "history-title" }, t("profile.history"))),
      history,
    ),
  ];
}

/**
 * @param {Profile} profile
 * @param {Format} format
 */
function ratingCard({ player, ratings }, format) {
  const { rating, deviation, games } = ratings[format];
  const detail = [
    plural("games", games),
    ...(deviation > PROVISIONAL ? [t("profile.provisional")] : []),
  ];
  const root = el(
    "section",
    { class: "card rating" },
    el("h2", {}, t(`terms.${format}`)),
    el("b", {}, games ? formatRating(rating) : "–"),
    el("p", {}, games ? detail.join(" · ") : t("profile.unrated")),
  );
  if (games) {
    // The graph's space is kept from the start, so that the matches below don't move when it arrives.
    const space = root.appendChild(el("div", { class: "graph-space" }));
    getGraph(player.id, format).then(
      (answer) => space.append(graph(answer.points, games)),
      (error) => space.append(errorMessage(error)),
    );
  }
  return root;
}

/**
 * @param {MatchRecord} match
 * @param {string} id the player whose history this is
 */
function row({ id: match, result, terms, players, ended_at_ms, ratings }, id) {
  const [seat, rival] =
    players[0].id === id ? /** @type {const} */ ([0, 1]) : /** @type {const} */ ([1, 0]);
  const undecided =
    result.reason === "void" || result.reason === "cancelled" ? result.reason : "aborted";
  const outcome = result.winner === null ? undecided : result.winner === seat ? "won" : "lost";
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
