/** @import { Standing } from "../../net/http.js" */
/** @import { TournamentFeed } from "./feed.js" */
import { plural, t } from "../../lib/i18n.js";
import { el, setChildren } from "../../ui/dom.js";
import { nameTag } from "../../ui/player.js";
import { follow } from "./when-loaded.js";

/** @param {Standing} standing */
const step = ({ rank, player, points }) =>
  el(
    "li",
    {},
    el("span", { class: "name" }, ...nameTag(player)),
    el("div", {}, el("b", {}, String(rank)), " ", el("span", {}, plural("points", points))),
  );

/**
 * Builds the podium, which appears when the tournament has ended with a match played.
 * @param {TournamentFeed} feed
 * @param {AbortSignal} signal
 */
export function podium(feed, signal) {
  const root = el("ol", { class: "podium", "aria-label": t("standings.podium") });
  follow(
    feed,
    ({ tournament, standings }) => {
      root.hidden = tournament.phase !== "ended" || !standings[0]?.points;
      if (!root.hidden) setChildren(root, ...standings.slice(0, 3).map(step));
    },
    signal,
  );
  return root;
}
