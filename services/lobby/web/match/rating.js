/** @import { View } from "../net/protocol.js" */
import { el, fill } from "../dom.js";
import { getHistory } from "../net/records.js";
import { t } from "../text.js";
import { pause } from "../timer.js";

/** A result is recorded within moments, unless the database is down. */
const PAUSES_MS = [200, 800, 3_000, 10_000];

/** @param {number} rating */
export const points = (rating) => String(Math.round(rating));

/** @param {{ before: number, after: number }} change */
export function difference({ before, after }) {
  const gain = Math.round(after) - Math.round(before);
  return `${gain < 0 ? "−" : "+"}${Math.abs(gain)}`;
}

/**
 * What a rated match did to its player's rating, once that is known.
 * @param {View} view
 * @param {AbortSignal} signal
 */
export function newRating({ id, you, seats }, signal) {
  const root = el("p", { class: "series", role: "status" });
  async function look() {
    for (const ms of PAUSES_MS) {
      await pause(ms, signal);
      if (signal.aborted || you === null) return;
      const history = await getHistory(seats[you].player.id).catch(() => null);
      const change = history?.matches.find((match) => match.id === id)?.ratings?.[you];
      if (change)
        return fill(
          root,
          t("result.rating", { rating: points(change.after), change: difference(change) }),
        );
    }
  }
  look();
  return root;
}
