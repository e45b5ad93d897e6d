/** @import { Entry } from "../../net/http.js" */

/**
 * Adds up how one player's time was spent over a whole timeline. All times are in milliseconds.
 * @param {Entry[]} entries
 * @param {number} seat
 * @param {number} budget
 */
export function timeUsed(entries, seat, budget) {
  const sums = { choosing: 0, guessing: 0, unfinished: 0, left: budget, away: 0, credit: 0 };
  let ready = false;
  /** This is what the clock showed after the player's last secret or guess. */
  let clockAfterMove = budget;
  let lastAbsence = 0;
  /** @type {number | null} */
  let awaySince = null;
  let clockWhenAway = 0;
  /** This is how much of the clock ran while the player was disconnected, less any time given back. */
  let chargedAway = 0;

  for (const entry of entries) {
    sums.left = entry.clocks_ms[seat];
    const ours = "seat" in entry && entry.seat === seat;
    if (awaySince !== null && (entry.type === "ended" || (ours && entry.type === "back"))) {
      lastAbsence = entry.at_ms - awaySince;
      sums.away += lastAbsence;
      chargedAway += Math.max(0, clockWhenAway - sums.left);
      awaySince = null;
    }
    if (entry.type === "ended") {
      // The server reports the time charged only for a clock that ran out.
      const last = (ours ? entry.charged_ms : null) ?? Math.max(0, clockAfterMove - sums.left);
      sums[ready ? "unfinished" : "choosing"] += last;
    } else if (!ours) {
      continue;
    } else if (entry.type === "readied" || entry.type === "guessed") {
      sums[ready ? "guessing" : "choosing"] += entry.charged_ms;
      ready = true;
      clockAfterMove = sums.left;
    } else if (entry.type === "away") {
      [awaySince, clockWhenAway] = [entry.at_ms, sums.left];
    } else if (entry.type === "clocks") {
      sums.credit += entry.credit_ms;
    }
  }
  return { ...sums, ready, lastAbsence, chargedAway };
}
