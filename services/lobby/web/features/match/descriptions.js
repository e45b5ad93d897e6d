// Describes a match in words, for the status line, the result and screen readers.

/** @import { View } from "../../net/protocol.js" */
/** @import { Match } from "./match.js" */
import { formatDuration, isKey, plural, t } from "../../lib/i18n.js";
import { nameOf } from "../../ui/player.js";
import { other } from "./match.js";

/**
 * Describes what a live match is waiting for.
 * @param {View} view
 */
export function describeTurn({ phase, you, turn, seats }) {
  if (phase === "playing" && turn !== null) {
    return turn === you ? t("turn.yours") : t("turn.theirs", { name: nameOf(seats[turn].player) });
  }
  if (you === null) return t("turn.choosing");
  if (!seats[you].ready) return t("turn.choose");
  return t("turn.waiting", { name: nameOf(seats[other(you)].player) });
}

/**
 * Describes the countdown to a player's forfeit, or returns null if none is running.
 * @param {Match} match
 * @param {number} seat
 */
export function describeAbsence(match, seat) {
  const left = match.graceMs(seat);
  if (!match.view || left === null || seat === match.view.you) return null;
  const { you, seats } = match.view;
  // Nobody forfeits to a bot.
  if (seats[other(seat)].player.bot) return null;
  const otherIsAway = match.graceMs(other(seat)) !== null;
  if (you === null && otherIsAway) return t("away.both");
  // Nobody forfeits while both players are away and neither is ready. If this page is disconnected,
  // its player counts as away.
  const nobodyIsReady = seats.every(({ ready }) => !ready);
  if (you !== null && nobodyIsReady && (otherIsAway || !match.online)) return null;
  const seconds = Math.ceil(left / 1000);
  // An operator's match may wait for hours.
  const time = seconds < 100 ? `${seconds} s` : formatDuration(seconds * 1000);
  // The clock of a player who is waited for has not started.
  const hasYetToArrive = !seats[seat].ready && !match.view.running[seat];
  return t(hasYetToArrive ? "away.awaited" : "away.countdown", {
    name: nameOf(seats[seat].player),
    time,
  });
}

/**
 * Formats time that was given back. A small amount is in milliseconds, so that it is not shown as
 * zero.
 * @param {number} ms
 */
export const creditAmount = (ms) => (ms < 100 ? `${ms} ms` : formatDuration(ms));

/**
 * Returns the amount and the cause of a credit. The match screen and the timeline both use it.
 * @param {{ credit_ms: number, cause: string }} credit
 */
export function describeCredit({ credit_ms, cause }) {
  const key = `cause.${cause}`;
  return { time: creditAmount(credit_ms), cause: t(isKey(key) ? key : "cause.unknown") };
}

/**
 * @param {View} view of an ended match
 * @returns {{ outcome: "won" | "lost" | "other", headline: string, detail: string }}
 */
export function describeResult({ result, you, seats }) {
  const { winner = null, reason = "" } = result ?? {};
  if (winner === null) {
    const kind = reason === "void" || reason === "cancelled" ? reason : "aborted";
    return { outcome: "other", headline: t(`result.${kind}`), detail: t(`reason.${kind}`) };
  }
  const outcome = you === null ? "other" : winner === you ? "won" : "lost";
  const values = {
    winner: nameOf(seats[winner].player),
    loser: nameOf(seats[other(winner)].player),
    guesses: plural("guesses", seats[winner].row_count),
  };
  const key = `reason.${reason}.${outcome}`;
  const detail = isKey(key) ? t(key, values) : "";
  return { outcome, headline: t(`result.${outcome}`, values), detail };
}

/**
 * Describes the score of a series of rematches, including this match if it has ended. Returns null
 * for a first match.
 * @param {View} view
 */
export function describeSeries({ series, result, you, seats }) {
  if (!series?.played) return null;
  const wins = series.wins.map((count, seat) => count + Number(result?.winner === seat));
  const leader = wins[0] > wins[1] ? 0 : 1;
  const state = wins[0] === wins[1] ? "level" : leader === you ? "yours" : "theirs";
  /** @param {number} seat */
  const from = (seat) => `${wins[seat]}–${wins[other(seat)]}`;
  return {
    /** The two numbers are in the same order as the boards. */
    score: from(you ?? 0),
    words: t(`series.${state}`, { name: nameOf(seats[leader].player), score: from(leader) }),
  };
}

/**
 * Whether the match ended by a timeout or a forfeit, which its timeline can explain.
 * @param {View} view
 */
export const lostToTime = ({ result }) => ["timeout", "forfeit"].includes(result?.reason ?? "");
