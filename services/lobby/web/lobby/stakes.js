/** @import { Terms } from "../net/protocol.js" */
/** @import { Session } from "../session.js" */
import { choice } from "../parts/choice.js";
import { rated } from "../preferences.js";
import { t } from "../text.js";

/**
 * The terms, rated if the player has an account and has chosen so.
 * @param {Session} session
 * @param {Terms} terms
 * @returns {Terms}
 */
export const staked = (session, terms) =>
  session.player?.account && rated.value ? { ...terms, rated: true } : { ...terms };

/** @param {"quick.stakes" | "form.stakes"} legend */
export const stakesChoice = (legend) =>
  choice(
    t(legend),
    [false, true].map((value) => [value, t(value ? "terms.rated" : "terms.casual")]),
    rated.value,
    (value) => (rated.value = value),
  );
