/** @import { View } from "../net/protocol.js" */
/** @import { Session } from "../session.js" */
/** @import { Match } from "./match.js" */
import { el } from "../dom.js";
import { icon } from "../parts/icon.js";
import { reviewPath } from "../router.js";
import { t } from "../text.js";
import { describeResult, describeSeries } from "./commentary.js";
import { shareResult } from "./grid.js";
import { newRating } from "./rating.js";
import { rematch } from "./rematch.js";

/**
 * Whether time decided the match, so that its timeline is the explanation.
 * @param {View} view
 */
export const lostToTime = ({ result }) => ["timeout", "forfeit"].includes(result?.reason ?? "");

/**
 * How a match ended, and where to go from it. The secrets are on the boards.
 * @param {Session} session
 * @param {Match} match
 * @param {View} view
 * @param {AbortSignal} signal
 */
export function result(session, match, view, signal) {
  const { outcome, headline, detail } = describeResult(view);
  const series = describeSeries(view);
  const review = reviewPath(match.id);
  const why = lostToTime(view) && el("a", { class: "link", href: review }, t("result.why"));
  const lobby = el("a", { class: "button", href: "/" }, t("nav.toLobby"));
  const actions = el("div", { class: "actions" }, lobby);
  const root = el(
    "div",
    { class: "result", "data-outcome": outcome },
    el("h2", { tabindex: -1 }, headline),
    el("p", {}, detail, why && " ", why),
    !!view.terms.rated && outcome !== "other" && newRating(view, signal),
    series && el("p", { class: "series" }, series.words),
    actions,
  );
  // The server can't review, or take terms and players from, a match that it has lost.
  if (view.result?.reason === "aborted") return root;

  const { note, controls } = rematch(session, match, view, signal);
  actions.before(note);
  actions.prepend(...controls);
  root.append(
    el(
      "div",
      { class: "ways" },
      el("a", { class: "way", href: review }, icon("chart"), t("result.review")),
      el(
        "button",
        { class: "way", onclick: () => shareResult(view) },
        icon("share"),
        t("share.result"),
      ),
    ),
  );
  return root;
}
