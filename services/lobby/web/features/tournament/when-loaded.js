/** @import { Tournament } from "../../net/http.js" */
/** @import { TournamentFeed } from "./feed.js" */
import { setChildren } from "../../ui/dom.js";
import { errorMessage } from "../../ui/notices.js";
import { loadFailed, notFound } from "../../ui/placeholder.js";

/**
 * Builds a screen once its tournament has loaded, and until then says why it has not.
 * @param {HTMLElement} root
 * @param {TournamentFeed} feed
 * @param {(tournament: Tournament) => void} build
 * @param {AbortSignal} signal
 */
export function whenLoaded(root, feed, build, signal) {
  let state = "loading";
  feed.changed.on(() => {
    const next = feed.overview ? "built" : feed.isMissing ? "missing" : "failed";
    if (next === state) return;
    state = next;
    if (feed.overview) build(feed.overview.tournament);
    else if (feed.isMissing) setChildren(root, notFound("tournament"));
    else
      setChildren(
        root,
        loadFailed(errorMessage(feed.error), () => feed.refresh()),
      );
  }, signal);
}

/**
 * Calls `draw` now, and after each change of a loaded tournament.
 * @param {TournamentFeed} feed
 * @param {(overview: NonNullable<TournamentFeed["overview"]>) => void} draw
 * @param {AbortSignal} signal
 */
export function follow(feed, draw, signal) {
  const update = () => feed.overview && draw(feed.overview);
  feed.changed.on(update, signal);
  update();
}
