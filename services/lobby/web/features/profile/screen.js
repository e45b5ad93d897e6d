/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { Eligibility, Profile } from "../../net/http.js" */
/** @import { Format } from "../../net/protocol.js" */
import { formatDate, isKey, plural, t } from "../../lib/i18n.js";
import { getGraph, getHistory, getProfile } from "../../net/records.js";
import { hasErrorCode } from "../../net/request-error.js";
import { el, setChildren } from "../../ui/dom.js";
import { guestNote } from "../../ui/guest-note.js";
import { errorMessage } from "../../ui/notices.js";
import { pagedList } from "../../ui/paged-list.js";
import { loadFailed, notFound } from "../../ui/placeholder.js";
import { nameTag } from "../../ui/player.js";
import { formatRating } from "../../ui/rating.js";
import { relationActions } from "../relation/actions.js";
import { graph } from "./graph.js";
import { matchRow } from "./match-row.js";
import { placings } from "./placings.js";

/** A rating whose deviation is above this is shown as provisional. */
const PROVISIONAL = 110;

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
      return { rows: matches.map((match) => matchRow(match, player.id)), next };
    },
    t("profile.none"),
  );
  return [
    head,
    !!player.account &&
      !player.bot_account &&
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
function ratingCard({ player, ratings, ladder }, format) {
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
    if (ladder) root.append(el("p", {}, describePlace(ladder[format])));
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
 * Says whether the player is on a leaderboard, or else what they still need.
 * @param {Eligibility} eligibility
 */
function describePlace({ missing, rivals, rivals_needed }) {
  if (missing.includes("admitted")) return t("profile.unranked");
  const keys = missing.map((requirement) => `needs.${requirement}`).filter(isKey);
  const list = keys.map((key) => t(key, { rivals, needed: rivals_needed })).join("; ");
  return missing.length ? t("profile.needs", { list }) : t("profile.ranked");
}
