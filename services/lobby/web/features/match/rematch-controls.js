/** @import { App } from "../../app/state.js" */
/** @import { Stance } from "../../net/http.js" */
/** @import { View } from "../../net/protocol.js" */
/** @import { Match } from "./match.js" */
import { t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { sleep } from "../../lib/timer.js";
import { getRematch } from "../../net/api.js";
import { hasErrorCode } from "../../net/request-error.js";
import { el, setAttribute, setText } from "../../ui/dom.js";
import { showError } from "../../ui/notices.js";
import { nameOf } from "../../ui/player.js";
import { ignoreTaps } from "../../ui/tap-guard.js";
import { other } from "./match.js";

/**
 * The socket reports requests and refusals at once. Polling is needed only to see that the rival
 * left.
 */
const POLL_MS = 2_000;
/** After this long, the tab has probably been forgotten, so polling slows down. */
const IDLE_AFTER_MS = 120_000;
const IDLE_POLL_MS = 15_000;

/**
 * Builds the rematch buttons and status line. A spectator gets only a link to the next match.
 * @param {App} app
 * @param {Match} match
 * @param {View} view of an ended match
 * @param {AbortSignal} signal
 */
export function rematchControls(app, match, { id, you, seats }, signal) {
  const rival = you === null ? null : seats[other(you)].player;
  let asked = false;
  /** @type {Stance} */
  let rivalStance = app.rematch.offeredId === id ? "asked" : "here";
  /** @type {string | null} */
  let next = null;
  let expired = false;
  /** Counts changes, so that the response to a poll that began before a change is ignored. */
  let changes = 0;
  /**
   * This is the command that the server has not answered yet.
   * @type {"asking" | "declining" | null}
   */
  let sending = null;

  const statusText = el("span", { role: "status" });
  const declineButton = el("button", { class: "link", onclick: decline });
  const note = el("p", { class: "rematch-note", hidden: !rival }, statusText, " ", declineButton);
  const button = el("button", { class: "button primary", onclick: () => canAsk() && ask() });
  const nextMatchLink = el("a", { class: "button primary" }, t("rematch.next"));

  const canAsk = () => !asked && !sending && rivalStance !== "playing";

  /**
   * Sends a command, and shows its effect once the server has confirmed it.
   * @param {"asking" | "declining"} kind
   * @param {() => Promise<void>} send
   */
  async function sendChoice(kind, send) {
    if (sending) return;
    sending = kind;
    draw();
    try {
      await send();
      asked = kind === "asking";
      if (kind === "declining" && rivalStance === "asked") rivalStance = "here";
    } catch (error) {
      if (!signal.aborted) showError(error);
    }
    sending = null;
    changes++;
    draw();
  }

  const ask = () => sendChoice("asking", () => match.rematch(signal));

  function decline() {
    button.focus();
    return sendChoice("declining", () => app.rematch.decline(id));
  }

  function state() {
    if (next || expired || rival?.bot) return null;
    if (rivalStance === "playing") return "playing";
    if (asked) return rivalStance === "away" ? "askedAway" : "asked";
    if (rivalStance === "asked") return "offered";
    return rivalStance === "declined" || rivalStance === "away" ? rivalStance : null;
  }

  function draw() {
    const now = state();
    if (note.isConnected && note.getAttribute("data-state") !== now) ignoreTaps(note);
    setText(statusText, now && rival ? t(`rematch.${now}`, { name: nameOf(rival) }) : "");
    setAttribute(note, "data-state", now);
    declineButton.hidden = now !== "offered" && now !== "asked" && now !== "askedAway";
    const refusal = asked ? "rematch.withdraw" : "rematch.decline";
    setText(declineButton, t(sending === "declining" ? "hint.sending" : refusal));
    setAttribute(declineButton, "aria-busy", sending === "declining");
    setAttribute(button, "aria-busy", sending === "asking");
    button.hidden = !rival || next !== null || expired;
    setText(button, t(now === "offered" ? "rematch.accept" : "rematch.ask"));
    setAttribute(button, "aria-disabled", !canAsk() && sending !== "asking");
    nextMatchLink.hidden = next === null;
    if (next) nextMatchLink.href = pathTo("match", next);
  }

  async function load() {
    const before = changes;
    try {
      const answer = await getRematch(id);
      if (sending || before !== changes || signal.aborted) return;
      next = answer.next;
      if (you !== null && !rival?.bot && !next) {
        // While our socket is down, the server reports "away" whether or not we have asked.
        if (answer.seats[you] !== "away") asked = answer.seats[you] === "asked";
        rivalStance = answer.seats[other(you)];
        // Both have asked, but one was away at the time. Asking again starts it.
        if (asked && rivalStance === "asked" && !app.matches.live) await ask();
      }
    } catch (error) {
      expired = hasErrorCode(error, "not_found");
    }
    draw();
  }

  async function pollUntilSettled() {
    const since = performance.now();
    while (!signal.aborted && !next && !expired) {
      if (!document.hidden || asked) await load();
      await sleep(performance.now() - since < IDLE_AFTER_MS ? POLL_MS : IDLE_POLL_MS, signal);
    }
  }

  app.socket.messages.on((message) => {
    if (message.type !== "rematch_offered" && message.type !== "rematch_declined") return;
    if (message.match !== id) return;
    changes++;
    if (message.type === "rematch_offered") rivalStance = "asked";
    else rivalStance = message.withdrawn ? "here" : "declined";
    if (rivalStance === "declined") asked = false;
    draw();
  }, signal);
  app.welcomed.on(load, signal);
  if (rival && !rival.bot && app.matches.latestId === id) app.rematch.undecidedId = id;
  pollUntilSettled();
  draw();
  return { note, controls: [button, nextMatchLink] };
}
