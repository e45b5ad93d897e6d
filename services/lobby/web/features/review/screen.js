/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { View } from "../../net/protocol.js" */
import { t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { sleep } from "../../lib/timer.js";
import { hasErrorCode } from "../../net/request-error.js";
import { el, setChildren } from "../../ui/dom.js";
import { errorMessage } from "../../ui/notices.js";
import { notFound } from "../../ui/placeholder.js";
import { termList } from "../../ui/terms.js";
import { tiles } from "../../ui/tiles.js";
import { describeResult, lostToTime } from "../match/descriptions.js";
import { timeline } from "./timeline.js";
import { verdicts } from "./verdicts.js";

/** The server may be busy, or may not know yet that the match ended, so we try a few times. */
const TRIES = 4;
const RETRY_MS = 700;

/**
 * Shows the review of an ended match: what each guess achieved, and how the time was spent.
 * @param {ScreenContext} context
 */
export function screen({ root, app, params, signal }) {
  const match = app.matches.show(params.match);
  let drawn = "";

  function draw() {
    const { view, missing } = match;
    const state = missing ? "missing" : view && (view.phase === "ended" ? "ended" : "live");
    if (!state || state === drawn) return;
    drawn = state;
    root.className = state === "ended" ? "review-page" : "centred";
    if (!view) setChildren(root, notFound("match"));
    else if (state === "ended") setChildren(root, ...page(view, signal));
    else setChildren(root, stillLiveCard(view));
  }

  match.changed.on(draw, signal);
  draw();
}

/** @param {View} view */
const stillLiveCard = ({ id, terms }) =>
  el(
    "div",
    { class: "card notice" },
    tiles("?".repeat(terms.length)),
    el("h1", {}, t("review.live")),
    el("p", {}, t("review.live.why")),
    el("a", { class: "button primary", href: pathTo("match", id) }, t("review.back")),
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
    el("a", { class: "button small", href: pathTo("match", view.id) }, t("review.back")),
    el("p", {}, el("b", {}, `${headline}. `), detail),
    termList(view.terms),
  );
  const parts = [verdicts, timeline].map((build) => asyncSection(() => build(view), signal));
  return [head, ...(lostToTime(view) ? parts.reverse() : parts)];
}

/**
 * Builds a section that loads its own data, so that it can fail and be retried without affecting
 * the other.
 * @param {() => Promise<Node>} build
 * @param {AbortSignal} signal
 */
function asyncSection(build, signal) {
  const root = el("div");
  async function load() {
    setChildren(
      root,
      el("p", { class: "card empty" }, el("span", { class: "waiting" }, t("net.loading"))),
    );
    for (let tries = 1; !signal.aborted; tries++) {
      try {
        return setChildren(root, await build());
      } catch (error) {
        if (tries === TRIES || !hasErrorCode(error, "unavailable", "match_live"))
          return fail(error);
        await sleep(RETRY_MS * tries, signal);
      }
    }
  }
  /** @param {unknown} error */
  function fail(error) {
    const gone = hasErrorCode(error, "not_found");
    const reason = el(
      "p",
      { role: "alert" },
      gone ? t("error.no_such_match") : errorMessage(error),
    );
    const retry = !gone && el("button", { class: "button small", onclick: load }, t("net.retry"));
    setChildren(root, el("div", { class: "card empty" }, reason, retry));
  }
  load();
  return root;
}
