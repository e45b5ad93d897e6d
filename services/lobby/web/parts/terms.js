/** @import { Terms } from "../net/protocol.js" */
import { el } from "../dom.js";
import { duration, t } from "../text.js";

/** @param {Terms} terms */
export const termWords = ({ length, repeats, format, clock_ms }) => [
  duration(clock_ms),
  t("terms.digits", { length }),
  t(`terms.${format}`),
  t(repeats ? "terms.repeats" : "terms.distinct"),
];

/**
 * @param {Terms | null} one
 * @param {Terms} other
 */
export const sameTerms = (one, other) =>
  one?.length === other.length &&
  one.repeats === other.repeats &&
  one.format === other.format &&
  one.clock_ms === other.clock_ms;

/** @param {Terms} terms */
export const termList = (terms) =>
  el("ul", { class: "terms" }, ...termWords(terms).map((word) => el("li", {}, word)));
