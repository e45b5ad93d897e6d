/** @import { App } from "../../app/state.js" */
/** @import { View } from "../../net/protocol.js" */
/** @import { Match } from "./match.js" */
import { loadPart } from "../../lib/bundles.js";
import { serverHas } from "../../lib/config.js";
import { t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { el } from "../../ui/dom.js";
import { icon } from "../../ui/icon.js";
import { describeResult, describeSeries, lostToTime } from "./descriptions.js";
import { returnSoon, warnIfLeftOut } from "./in-tournament.js";
import { other } from "./match.js";
import { newRating } from "./new-rating.js";
import { rematchControls } from "./rematch-controls.js";
import { shareResult } from "./share-result.js";

/**
 * Builds the panel that shows how a match ended and what the player can do next.
 * @param {App} app
 * @param {Match} match
 * @param {View} view
 * @param {boolean} hasJustEnded whether it is the player's match, and ended on this screen
 * @param {AbortSignal} signal
 */
export function result(app, match, view, hasJustEnded, signal) {
  const { outcome, headline, detail } = describeResult(view);
  const series = describeSeries(view);
  const review = pathTo("review", match.id);
  const why = lostToTime(view) && el("a", { class: "link", href: review }, t("result.why"));
  const { tournament } = view;
  const awaited = tournament ?? app.tournament.id;
  const exit = awaited
    ? el(
        "a",
        { class: tournament ? "button primary" : "button", href: pathTo("tournament", awaited) },
        t("nav.tournament"),
      )
    : el("a", { class: "button", href: pathTo("lobby") }, t("nav.toLobby"));
  const actions = el("div", { class: "actions" }, exit);
  const root = el(
    "div",
    { class: "result", "data-outcome": outcome },
    el("h2", { tabindex: -1 }, headline),
    el("p", {}, detail, why && " ", why),
    !!view.terms.rated && outcome !== "other" && newRating(view, signal),
    series && el("p", { class: "series" }, series.words),
    actions,
  );
  if (tournament && hasJustEnded) actions.before(returnSoon(app, view, tournament, signal));
  else if (awaited && hasJustEnded) warnIfLeftOut(awaited, signal);
  // The server offers no review or rematch of a match that did not run its course.
  if (["aborted", "cancelled"].includes(view.result?.reason ?? "")) return root;

  if (!tournament) {
    const { note, controls } = rematchControls(app, match, view, signal);
    actions.before(note);
    actions.prepend(...controls);
  }
  root.append(
    el(
      "div",
      { class: "shortcuts" },
      el("a", { class: "shortcut", href: review }, icon("chart"), t("result.review")),
      el(
        "button",
        { class: "shortcut", onclick: () => shareResult(view) },
        icon("share"),
        t("share.result"),
      ),
    ),
  );
  const rival = view.you === null ? null : view.seats[other(view.you)].player;
  if (rival && !rival.bot && !rival.deleted && serverHas("records")) {
    const line = root.appendChild(el("p", { class: "rivalry" }));
    // The result is complete without this line, so a failure only leaves it empty.
    loadPart("rivalry")
      .then(({ showRivalry }) => showRivalry(line, match.id, rival, signal))
      .catch(() => {});
  }
  return root;
}
