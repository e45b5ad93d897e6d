/** @import { CodeTerms } from "../net/http.js" */
/** @import { Terms } from "../net/protocol.js" */
import { formatDuration, t } from "../lib/i18n.js";
import { el } from "./dom.js";

/** @typedef {CodeTerms & Partial<Terms>} AnyTerms those of a match, or of a code that has no clock */

/** @param {AnyTerms} terms */
export const termLabels = ({ length, repeats, format, clock_ms, rated }) => [
  ...(clock_ms ? [formatDuration(clock_ms)] : []),
  t("terms.digits", { length }),
  t(`terms.${format}`),
  t(repeats ? "terms.repeats" : "terms.distinct"),
  ...(rated ? [t("terms.rated")] : []),
];

/**
 * @param {Terms | null} one
 * @param {Terms} other
 */
export const sameTerms = (one, other) =>
  one?.length === other.length &&
  one.repeats === other.repeats &&
  one.format === other.format &&
  one.clock_ms === other.clock_ms &&
  !one.rated === !other.rated;

/** @param {AnyTerms} terms */
export const termList = (terms) =>
  el("ul", { class: "terms" }, ...termLabels(terms).map((word) => el("li", {}, word)));
