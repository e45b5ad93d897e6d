/** @import { View } from "../net/protocol.js" */
/** @import { Session } from "../session.js" */
/** @import { Match } from "./match.js" */
/** @import { Scratchpad } from "./scratchpad.js" */
import { el, setAttribute, setText } from "../dom.js";
import { complain } from "../parts/notices.js";
import { t } from "../text.js";
import { describeResult } from "./commentary.js";
import { other } from "./match.js";

/**
 * How a match ended, and where to go from it. The secrets are on the boards.
 * @param {Session} session
 * @param {Match} match
 * @param {View} view
 * @param {Scratchpad} pad
 * @param {AbortSignal} signal
 */
export function result(session, match, view, pad, signal) {
  const { outcome, headline, detail } = describeResult(view);
  const lobby = el("a", { class: "button", href: "/" }, t("nav.toLobby"));
  const actions = el("div", { class: "actions" }, lobby);
  const root = el(
    "div",
    { class: "result", "data-outcome": outcome },
    el("h2", { tabindex: -1 }, headline),
    el("p", {}, detail),
    actions,
  );
  // The server can't take terms and players from a match that it has lost.
  if (view.you === null || view.result?.reason === "aborted") return root;

  const { name } = view.seats[other(view.you)].player;
  const note = el("p", { class: "rematch-note", role: "status" });
  const button = el("button", {
    class: "button primary",
    onclick: () => pad.jottings.rematchAsked || ask(),
  });
  actions.prepend(button);
  actions.before(note);

  async function ask() {
    pad.write({ rematchAsked: true });
    try {
      await match.rematch();
    } catch (error) {
      if (signal.aborted) return;
      pad.write({ rematchAsked: false });
      complain(error);
    }
  }

  function draw() {
    const asked = pad.jottings.rematchAsked;
    const offered = session.rematchOffered === match.id;
    setText(button, t(offered && !asked ? "rematch.accept" : "rematch.ask"));
    setAttribute(button, "aria-disabled", asked);
    setText(note, asked || offered ? t(`rematch.${asked ? "asked" : "offered"}`, { name }) : "");
  }

  // A rematch starts only while both are connected, so a request is renewed on each connection.
  const renew = () => pad.jottings.rematchAsked && !session.live && ask();
  session.welcomed.on(renew, signal);
  session.changed.on(draw, signal);
  pad.changed.on(draw, signal);
  renew();
  draw();
  return root;
}
