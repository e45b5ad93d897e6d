// A match in words, for the status line, the result and screen readers.

/** @import { Row, SeatIndex, View } from "../net/protocol.js" */
/** @import { Match } from "./match.js" */
import { nameOf } from "../parts/player.js";
import { counted, duration, isKey, spell, t } from "../text.js";
import { other } from "./match.js";

/** @param {Row} row */
export function describeRow({ digits, marks, exact, present = 0 }) {
  if (marks) return marks.map((mark, at) => `${digits[at]} ${t(`mark.${mark}`)}`).join(", ");
  if (exact === undefined) return spell(digits);
  return `${spell(digits)}: ${counted("exact", exact)}, ${counted("present", present)}`;
}

/**
 * What a live match is waiting for.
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
 * The countdown to a player's forfeit, if one is running.
 * @param {Match} match
 * @param {SeatIndex} seat
 */
export function describeAbsence(match, seat) {
  const left = match.graceMs(seat);
  if (!match.view || left === null || seat === match.view.you) return null;
  const { you, seats } = match.view;
  const otherIsAway = match.graceMs(other(seat)) !== null;
  if (you === null && otherIsAway) return t("away.both");
  // No forfeit falls while both are away and neither is ready. A page with no socket is away too.
  const nobodyIsReady = seats.every(({ ready }) => !ready);
  if (you !== null && nobodyIsReady && (otherIsAway || !match.online)) return null;
  return t("away.countdown", { name: nameOf(seats[seat].player), seconds: Math.ceil(left / 1000) });
}

/**
 * An amount of time given back. A small one is in milliseconds, so that it never reads as none.
 * @param {number} ms
 */
export const creditAmount = (ms) => (ms < 100 ? `${ms} ms` : duration(ms));

/**
 * The amount and the cause of a credit, in the same words during a match and in its timeline.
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
    const kind = reason === "void" ? "void" : "aborted";
    return { outcome: "other", headline: t(`result.${kind}`), detail: t(`reason.${kind}`) };
  }
  const outcome = you === null ? "other" : winner === you ? "won" : "lost";
  const values = {
    winner: nameOf(seats[winner].player),
    loser: nameOf(seats[other(winner)].player),
    guesses: counted("guesses", seats[winner].row_count),
  };
  const key = `reason.${reason}.${outcome}`;
  const detail = isKey(key) ? t(key, values) : "";
  return { outcome, headline: t(`result.${outcome}`, values), detail };
}

/**
 * The score of a run of rematches, with this match once it has ended. Null in a first match.
 * @param {View} view
 */
export function describeSeries({ series, result, you, seats }) {
  if (!series?.played) return null;
  const wins = series.wins.map((count, seat) => count + Number(result?.winner === seat));
  const leader = wins[0] > wins[1] ? 0 : 1;
  const state = wins[0] === wins[1] ? "level" : leader === you ? "yours" : "theirs";
  /** @param {SeatIndex} seat */
  const from = (seat) => `${wins[seat]}–${wins[other(seat)]}`;
  return {
    /** In the order of the boards. */
    score: from(you ?? 0),
    words: t(`series.${state}`, { name: nameOf(seats[leader].player), score: from(leader) }),
  };
}
