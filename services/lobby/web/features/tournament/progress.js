// Says how far a tournament has come, what it waits for, and for how long.

/** @import { Tournament } from "../../net/http.js" */
/** @import { TournamentFeed } from "./feed.js" */
import { formatDateAndTime, formatDuration, plural, t } from "../../lib/i18n.js";
import { repeat } from "../../lib/timer.js";
import { el, setText } from "../../ui/dom.js";
import { isOver } from "./feed.js";
import { follow } from "./when-loaded.js";

const TICK_MS = 250;
/** A start that is further off than this is shown as a date. */
const COUNTDOWN_FROM_MS = 3_600_000;

/** @param {Tournament} tournament */
const describeStage = ({ phase, round, rounds }) =>
  phase === "running" && round && rounds
    ? t("progress.round", { round, rounds })
    : t(`progress.${phase}`);

/**
 * @param {TournamentFeed} feed
 * @param {Tournament} tournament
 */
function describeWait(feed, tournament) {
  const { phase, kind, countdown_ms, matches_end_in_ms, live_matches, starts_at_ms } = tournament;
  if (isOver(tournament)) return "";
  if (feed.error) return t("progress.stale");
  if (tournament.on_hold) return t("progress.onHold");
  const left = feed.remaining(countdown_ms ?? matches_end_in_ms ?? 0);
  const time = formatDuration(Math.ceil(left / 1000) * 1000);
  if (phase === "waiting") {
    if (!starts_at_ms) return t("progress.byHost");
    if (left > COUNTDOWN_FROM_MS)
      return t("progress.startsAt", { time: formatDateAndTime(starts_at_ms) });
    return t("progress.startsIn", { time });
  }
  if (countdown_ms !== null)
    return t(kind === "arena" ? "progress.pairingFor" : "progress.nextRound", { time });
  if (live_matches === 0) return t("progress.pairing");
  // This is only an estimate, so it is in whole minutes.
  const minutes = formatDuration(Math.max(1, Math.ceil(left / 60_000)) * 60_000);
  return t("progress.lastMatches", { matches: plural("matches", live_matches), time: minutes });
}

/**
 * @param {TournamentFeed} feed
 * @param {AbortSignal} signal
 */
export function progress(feed, signal) {
  const stage = el("b", { role: "status" });
  const wait = el("span", { role: "timer" });
  follow(feed, ({ tournament }) => setText(stage, describeStage(tournament)), signal);
  repeat(
    TICK_MS,
    signal,
    () => feed.overview && setText(wait, describeWait(feed, feed.overview.tournament)),
  );
  return el("p", { class: "progress" }, stage, " ", wait);
}
