/** @import { View } from "../../net/protocol.js" */
import { t } from "../../lib/i18n.js";
import { sleep } from "../../lib/timer.js";
import { getHistory } from "../../net/records.js";
import { el, setChildren } from "../../ui/dom.js";
import { formatRating, formatRatingChange } from "../../ui/rating.js";

/**
 * These are the delays between requests. The first is usually enough, unless the database is down.
 */
const DELAYS_MS = [200, 800, 3_000, 10_000];

/**
 * Builds a line that shows the player's new rating, once the server has recorded the match.
 * @param {View} view
 * @param {AbortSignal} signal
 */
export function newRating({ id, you, seats }, signal) {
  const root = el("p", { class: "series new-rating", role: "status" });
  async function load() {
    for (const ms of DELAYS_MS) {
      await sleep(ms, signal);
      if (signal.aborted || you === null) return;
      const history = await getHistory(seats[you].player.id).catch(() => null);
      const change = history?.matches.find((match) => match.id === id)?.ratings?.[you];
      if (change)
        return setChildren(
          root,
          t("result.rating", {
            rating: formatRating(change.after),
            change: formatRatingChange(change),
          }),
        );
    }
  }
  if (seats.every((seat) => seat.row_count > 0)) load();
  else root.append(t("result.unrated"));
  return root;
}
