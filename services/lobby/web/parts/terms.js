/** @import { Terms } from "../net/protocol.js" */
import { el } from "../dom.js";
import { duration, t } from "../text.js";

/** @param {Terms} terms */
export const termWords = ({ length, repeats, format, clock_ms, rated }) => [
  duration(clock_ms),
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

/** @param {Terms} terms */
export const termList = (terms) =>
  el("ul", { class: "terms" }, ...termWords(terms).map((word) => el("li", {}, word)));
