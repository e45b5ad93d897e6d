/** @import { View } from "../net/protocol.js" */
/** @import { Session } from "../session.js" */
import { el, fill } from "../dom.js";
import { describeResult } from "../match/commentary.js";
import { lostToTime } from "../match/result.js";
import { refusedAs } from "../net/refusal.js";
import { deadEnd, loading } from "../parts/placeholder.js";
import { termList } from "../parts/terms.js";
import { tiles } from "../parts/tiles.js";
import { timeline } from "../review/timeline.js";
import { verdicts } from "../review/verdicts.js";
import { matchPath } from "../router.js";
import { explain, t } from "../text.js";
import { pause } from "../timer.js";

/** A busy server, or one that has yet to hear of the end, gets a few tries before we say so. */
const TRIES = 4;
const RETRY_MS = 700;

/**
 * An ended match, looked back on: what each guess achieved, and where the time went.
 * @param {Session} session
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function screen(session, id, signal) {
  const match = session.show(id);
  const root = el("div", { class: "centred" }, loading());
  let drawn = "";

  function draw() {
    const { view, missing } = match;
    const state = missing ? "missing" : view && (view.phase === "ended" ? "ended" : "live");
    if (!state || state === drawn) return;
    drawn = state;
    root.className = state === "ended" ? "review-page" : "centred";
    if (!view) fill(root, deadEnd("match"));
    else if (state === "ended") fill(root, ...page(view, signal));
    else fill(root, tooEarly(view));
  }

  match.changed.on(draw, signal);
  draw();
  return root;
}

/** @param {View} view */
const tooEarly = ({ id, terms }) =>
  el(
    "div",
    { class: "card notice" },
    tiles("?".repeat(terms.length)),
    el("h1", {}, t("review.live")),
    el("p", {}, t("review.live.why")),
    el("a", { class: "button primary", href: matchPath(id) }, t("review.back")),
  );

/**
 * @param {View} view
 * @param {AbortSignal} signal
 */
function page(view, signal) {
  const { headline, detail } = describeResult(view);
  const head = el(
    "div",
    { class: "review-head" },
    el("h1", {}, t("review.title")),
    el("a", { class: "button small", href: matchPath(view.id) }, t("review.back")),
    el("p", {}, el("b", {}, `${headline}. `), detail),
    termList(view.terms),
  );
  const parts = [verdicts, timeline].map((build) => fetched(() => build(view), signal));
  return [head, ...(lostToTime(view) ? parts.reverse() : parts)];
}

/**
 * Holds the place of a part that needs the server. One can fail and leave the other standing.
 * @param {() => Promise<Node>} build
 * @param {AbortSignal} signal
 */
function fetched(build, signal) {
  const root = el("div");
  async function load() {
    fill(
      root,
      el("p", { class: "card empty" }, el("span", { class: "waiting" }, t("net.loading"))),
    );
    for (let tries = 1; !signal.aborted; tries++) {
      try {
        return fill(root, await build());
      } catch (error) {
        if (tries === TRIES || !refusedAs(error, "unavailable", "match_live")) return fail(error);
        await pause(RETRY_MS * tries, signal);
      }
    }
  }
  /** @param {unknown} error */
  function fail(error) {
    const gone = refusedAs(error, "not_found");
    const reason = el("p", { role: "alert" }, gone ? t("error.no_such_match") : explain(error));
    const retry = !gone && el("button", { class: "button small", onclick: load }, t("net.retry"));
    fill(root, el("div", { class: "card empty" }, reason, retry));
  }
  load();
  return root;
}
