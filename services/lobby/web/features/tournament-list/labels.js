/** @import { Tournament } from "../../net/http.js" */
import { formatDuration, plural, t } from "../../lib/i18n.js";
import { el } from "../../ui/dom.js";
import { termLabels } from "../../ui/terms.js";

/**
 * Returns the words for a tournament's kind, its length and its matches' terms.
 * @param {Tournament} tournament
 */
export function planLabels({ kind, rounds, duration_ms, terms }) {
  const length = rounds ? plural("rounds", rounds) : formatDuration(duration_ms ?? 0);
  return [`${t(`kind.${kind}`)} · ${length}`, ...termLabels(terms)];
}

/** @param {string[]} labels */
export const labelList = (labels) =>
  el("ul", { class: "terms" }, ...labels.map((label) => el("li", {}, label)));

/**
 * Builds a tournament's name. The operator's have a badge, which a name cannot imitate.
 * @param {Pick<Tournament, "name" | "official">} tournament
 */
export const tournamentName = ({ name, official }) => [
  el("bdi", {}, name),
  official && " ",
  official && el("span", { class: "badge" }, t("listed.official")),
];
