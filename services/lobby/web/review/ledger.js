/** @import { Entry, SeatIndex } from "../net/protocol.js" */

/**
 * Adds up one player's time over a whole timeline. All are milliseconds.
 * @param {Entry[]} entries
 * @param {SeatIndex} seat
 * @param {number} budget
 */
export function ledger(entries, seat, budget) {
  const sums = { choosing: 0, guessing: 0, unfinished: 0, left: budget, away: 0, credit: 0 };
  let ready = false;
  /** What the clock showed when the player last finished something. */
  let settled = budget;
  let lastAbsence = 0;
  /** @type {number | null} */
  let awaySince = null;

  for (const entry of entries) {
    sums.left = entry.clocks_ms[seat];
    const ours = "seat" in entry && entry.seat === seat;
    if (awaySince !== null && (entry.type === "ended" || (ours && entry.type === "back"))) {
      lastAbsence = entry.at_ms - awaySince;
      sums.away += lastAbsence;
      awaySince = null;
    }
    if (entry.type === "ended") {
      // The server gives the figure only for a clock that ran out.
      const last = (ours ? entry.charged_ms : null) ?? Math.max(0, settled - sums.left);
      sums[ready ? "unfinished" : "choosing"] += last;
    } else if (!ours) {
      continue;
    } else if (entry.type === "readied" || entry.type === "guessed") {
      sums[ready ? "guessing" : "choosing"] += entry.charged_ms;
      ready = true;
      settled = sums.left;
    } else if (entry.type === "away") {
      awaySince ??= entry.at_ms;
    } else if (entry.type === "clocks") {
      sums.credit += entry.credit_ms;
    }
  }
  return { ...sums, ready, lastAbsence };
}
