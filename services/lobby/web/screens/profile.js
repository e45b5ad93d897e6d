/** @import { Format, Played, Profile } from "../net/records.js" */
/** @import { Session } from "../session.js" */
import { el, fill } from "../dom.js";
import { difference, points } from "../match/rating.js";
import { getGraph, getHistory, getProfile } from "../net/records.js";
import { refusedAs } from "../net/refusal.js";
import { deadEnd, loading } from "../parts/placeholder.js";
import { nameLink, nameTag } from "../parts/player.js";
import { termList } from "../parts/terms.js";
import { graph } from "../records/graph.js";
import { pagedList } from "../records/paged.js";
import { matchPath } from "../router.js";
import { counted, day, explain, isKey, t } from "../text.js";

/** Above this deviation a rating is still mostly a guess. */
const PROVISIONAL = 110;

/**
 * A player's totals, ratings and matches.
 * @param {Session} _session
 * @param {string} id
 */
export function screen(_session, id) {
  const root = el("div", { class: "centred" }, loading());
  async function load() {
    try {
      const parts = page(await getProfile(id));
      root.className = "records-page";
      fill(root, ...parts);
    } catch (error) {
      if (refusedAs(error, "not_found")) return fill(root, deadEnd("player"));
      const retry = el("button", { class: "button primary", onclick: load }, t("net.retry"));
      fill(
        root,
        el(
          "div",
          { class: "card notice" },
          el("h1", {}, t("net.failed")),
          el("p", {}, explain(error)),
          retry,
        ),
      );
    }
  }
  load();
  return root;
}

/** @param {Profile} profile */
function page(profile) {
  const { player, wins, losses, created_at_ms } = profile;
  const since = t(player.account ? "profile.since" : "profile.guestSince", {
    date: day(created_at_ms),
  });
  const head = el(
    "div",
    { class: "records-head" },
    el("h1", { class: "name" }, ...nameTag(player)),
    el("p", {}, el("b", {}, `${counted("wins", wins)} · ${counted("losses", losses)}`)),
    el("p", {}, since),
  );
  const formats = /** @type {const} */ (["positional", "totals"]);
  const history = pagedList(async (/** @type {string | undefined} */ before) => {
    const { matches, next } = await getHistory(player.id, before);
    return { rows: matches.map((match) => row(match, player.id)), next };
  }, t("profile.none"));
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
    counted("games", games),
    ...(deviation > PROVISIONAL ? [t("profile.provisional")] : []),
  ];
  const root = el(
    "section",
    { class: "card rating" },
    el("h2", {}, t(`terms.${format}`)),
    el("b", {}, games ? points(rating) : "–"),
    el("p", {}, games ? detail.join(" · ") : t("profile.unrated")),
  );
  if (games) {
    getGraph(player.id, format).then(
      (answer) => root.append(graph(answer.points, games)),
      (error) => root.append(el("p", {}, explain(error))),
    );
  }
  return root;
}

/**
 * @param {Played} match
 * @param {string} id whose history it is in
 */
function row({ id: match, result, terms, players, ended_at_ms, ratings }, id) {
  const [seat, rival] =
    players[0].id === id ? /** @type {const} */ ([0, 1]) : /** @type {const} */ ([1, 0]);
  const undecided = result.reason === "void" ? "void" : "aborted";
  const outcome = result.winner === null ? undecided : result.winner === seat ? "won" : "lost";
  const reason = `profile.${result.reason}`;
  const how = result.winner !== null && isKey(reason) ? [t(reason)] : [];
  return el(
    "li",
    { class: "played", "data-outcome": outcome },
    el("h3", {}, el("small", {}, t("live.versus")), nameLink(players[rival])),
    el(
      "a",
      { class: "link", href: matchPath(match) },
      t(outcome === "won" || outcome === "lost" ? `profile.${outcome}` : `result.${outcome}`),
      ratings && ` ${difference(ratings[seat])}`,
    ),
    el("small", {}, [day(ended_at_ms), ...how].join(" · ")),
    termList(terms),
  );
}
