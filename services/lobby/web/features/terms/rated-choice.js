/** @import { App } from "../../app/state.js" */
/** @import { Terms } from "../../net/protocol.js" */
import { t } from "../../lib/i18n.js";
import { rated } from "../../lib/preferences.js";
import { choice } from "../../ui/choice.js";

/**
 * Returns a copy of the terms, which is rated if the player has an account and chose rated play.
 * @param {App} app
 * @param {Terms} terms
 * @returns {Terms}
 */
export const withRatedChoice = (app, terms) =>
  app.account.player?.account && rated.value ? { ...terms, rated: true } : { ...terms };

/** @param {string} legend */
export const ratedChoice = (legend) =>
  choice(
    legend,
    [false, true].map((value) => [value, t(value ? "terms.rated" : "terms.casual")]),
    rated.value,
    (value) => (rated.value = value),
  );
