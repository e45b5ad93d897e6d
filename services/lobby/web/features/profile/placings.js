/** @import { Placing } from "../../net/http.js" */
import { formatDate, plural, t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { getPlacings } from "../../net/records.js";
import { el } from "../../ui/dom.js";
import { pagedList } from "../../ui/paged-list.js";

/**
 * Builds the list of the tournaments that a player has finished, or null if there are none.
 * @param {string} id
 */
export async function placings(id) {
  // The rest of the profile is worth showing without them.
  const first = await getPlacings(id).catch(() => null);
  if (!first?.tournaments.length) return null;
  const load = async (/** @type {string | undefined} */ before) => {
    const { tournaments, next } = before ? await getPlacings(id, before) : first;
    return { rows: tournaments.map(row), next };
  };
  return el(
    "section",
    { class: "card listing", "aria-labelledby": "placings-title" },
    el(
      "div",
      { class: "listing-head" },
      el("h2", { id: "placings-title" }, t("tournaments.title")),
    ),
    pagedList("placings", load, ""),
  );
}

/** @param {Placing} placing */
const row = ({ tournament, name, rank, players, points, ended_at_ms }) =>
  el(
    "li",
    { class: "played", "data-outcome": rank === 1 && "won" },
    el("h3", {}, el("bdi", { class: "name" }, name)),
    el(
      "a",
      { class: "link", href: pathTo("tournament", tournament) },
      t("tournaments.place", { rank, players }),
    ),
    el("small", {}, `${formatDate(ended_at_ms)} · ${plural("points", points)}`),
  );
