// The top boards. They are read as an anonymous spectator, and go as soon as they end, because an ended
// match shows its secrets and its winning guess is one.

/** @import { View } from "../../net/protocol.js" */
/** @import { TournamentFeed } from "../tournament/feed.js" */
import { t } from "../../lib/i18n.js";
import { poll } from "../../lib/timer.js";
import { request } from "../../net/api.js";
import { el, setChildren } from "../../ui/dom.js";
import { nameTag } from "../../ui/player.js";
import { guessRow } from "../../ui/tiles.js";

const POLL_MS = 1_500;
const BOARDS = 4;
const LATEST_ROWS = 3;

/** @param {View} view */
const board = ({ seats, turn, phase }) =>
  el(
    "li",
    { class: "card top-board" },
    ...seats.map(({ player, rows }, seat) =>
      el(
        "div",
        { "data-active": turn === seat },
        el("h2", { class: "name" }, ...nameTag(player)),
        ...rows.slice(-LATEST_ROWS).map(guessRow),
      ),
    ),
    phase === "choosing" && el("p", {}, t("projector.choosing")),
  );

/**
 * @param {TournamentFeed} feed
 * @param {AbortSignal} signal
 */
export function topBoards(feed, signal) {
  const root = el("ul", { class: "top-boards", "aria-label": t("projector.boards"), hidden: true });
  let drawn = "";

  poll(POLL_MS, signal, async () => {
    const pairings = feed.overview?.boards.slice(0, BOARDS) ?? [];
    /** @type {(View | null)[]} */
    const views = await Promise.all(
      pairings.map(({ id }) => request(`/matches/${id}`).catch(() => null)),
    );
    const live = views.flatMap((view) => (view && view.phase !== "ended" ? [view] : []));
    const versions = live.map(({ id, seq }) => `${id} ${seq}`).join();
    if (versions !== drawn) setChildren(root, ...live.map(board));
    drawn = versions;
    root.hidden = live.length === 0;
  });
  return root;
}
