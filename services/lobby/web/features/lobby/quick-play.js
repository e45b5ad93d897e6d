/** @import { App } from "../../app/state.js" */
/** @import { Activity } from "../../net/http.js" */
/** @import { Level, Terms } from "../../net/protocol.js" */
import { formatNumber, t } from "../../lib/i18n.js";
import { rated } from "../../lib/preferences.js";
import { poll } from "../../lib/timer.js";
import { getActivity } from "../../net/api.js";
import { el, setAttribute, setChildren, setText } from "../../ui/dom.js";
import { icon } from "../../ui/icon.js";
import { showError } from "../../ui/notices.js";
import { LEVELS } from "../../ui/player.js";
import { ignoreTaps, ignoreTapsWhenMoved } from "../../ui/tap-guard.js";
import { sameTerms, termLabels, termList } from "../../ui/terms.js";
import { maintenanceNotice } from "./maintenance.js";
import { ratedChoice, withRatedChoice } from "../terms/rated-choice.js";

const POLL_MS = 2_000;
/** For this long after we leave a queue, the server's cached count may still include us. */
const STALE_MS = 2_000;

/**
 * There are few presets, because each has its own queue. The first is the default. The server
 * has the same list in `matchmaking/pairer.rs`, because only these count for the leaderboard.
 * @type {[name: "standard" | "blitz" | "classic" | "expert", terms: Terms][]}
 */
const PRESETS = [
  ["standard", { length: 5, repeats: true, format: "positional", clock_ms: 300_000 }],
  ["blitz", { length: 4, repeats: true, format: "positional", clock_ms: 60_000 }],
  ["classic", { length: 4, repeats: false, format: "totals", clock_ms: 600_000 }],
  ["expert", { length: 5, repeats: true, format: "totals", clock_ms: 900_000 }],
];

/**
 * Builds the quick-play buttons, the panel that is shown while waiting, and the count of players
 * online.
 * @param {App} app
 * @param {AbortSignal} signal
 */
export function quickPlay(app, signal) {
  /**
   * These are the queues in which other players are waiting.
   * @type {Activity["seeks"]}
   */
  let seeks = [];
  /** @type {Terms | null} */
  let shown = null;
  /**
   * This is the last queue that the player left, and when they left it.
   * @type {{ terms: Terms, at: number } | null}
   */
  let lastQueue = null;

  /**
   * Shows that a button is waiting for the server, and then shows any error.
   * @param {Event} click
   * @param {() => Promise<unknown>} send
   */
  async function whileBusy(click, send) {
    if (root.querySelector(".button[aria-busy=true]")) return;
    const button = /** @type {HTMLElement} */ (click.currentTarget);
    setAttribute(button, "aria-busy", true);
    await send().catch(showError);
    setAttribute(button, "aria-busy", false);
  }

  /** @type {(click: Event, terms: Terms) => unknown} */
  const seek = (click, terms) => whileBusy(click, () => app.queue.join(terms));

  const presets = PRESETS.map(([name, terms], at) => {
    // On a narrow button, a line may break between two terms but not inside one.
    const [clock, length, format] = termLabels(terms).map((term) => term.replace(" ", "\u00a0"));
    const waiting = el("span", { class: "queue" });
    const button = el(
      "button",
      {
        class: at === 0 ? "button primary preset" : "button preset",
        title: termLabels(terms).join(" · "),
        onclick: (click) => seek(click, withRatedChoice(app, terms)),
      },
      el("b", {}, t(`quick.${name}`)),
      el("small", {}, el("span", {}, `${clock} · ${length}`), " ", el("span", {}, format)),
      waiting,
    );
    return { terms, button, waiting };
  });
  const menu = el("div", { class: "presets" }, ...presets.map(({ button }) => button));

  /**
   * @param {Level} level
   * @param {Event} click
   */
  function practise(level, click) {
    const terms = shown && { ...shown, rated: false };
    if (terms) whileBusy(click, () => app.queue.practice(terms, level, signal));
  }

  const title = el("h2", { class: "waiting", tabindex: -1 }, t("quick.seeking"));
  const soughtTerms = el("div");
  const suggestion = el("div", { class: "suggestion" });
  const botsTitle = el("p", { id: "bots-title" });
  const bots = el(
    "div",
    { class: "bots", role: "group", "aria-labelledby": "bots-title" },
    ...LEVELS.map((level) =>
      el(
        "button",
        { class: "button", onclick: (click) => practise(level, click) },
        icon("bot"),
        t(`level.${level}`),
      ),
    ),
  );
  const stop = el("button", { class: "link", onclick: () => app.queue.leave().catch(showError) });
  const panel = el(
    "div",
    { class: "card seeking" },
    title,
    soughtTerms,
    botsTitle,
    bots,
    stop,
    suggestion,
  );
  const ratedField = el("div", { class: "rated-choice" }, ratedChoice(t("quick.stakes")));
  const activity = el("p", { class: "activity" });
  const maintenance = maintenanceNotice();
  /** @type {HTMLElement} */
  const root = el(
    "section",
    { class: "quick", "aria-label": t("quick.title") },
    maintenance.root,
    menu,
    ratedField,
    panel,
    activity,
  );

  /** @type {Terms | null} */
  let suggested = null;
  /** @param {Terms | null} terms the terms on which another player is waiting */
  function suggest(terms) {
    if (terms ? sameTerms(suggested, terms) : !suggested) return;
    suggested = terms;
    if (!terms) return setChildren(suggestion);
    const onclick = (/** @type {Event} */ click) => seek(click, terms);
    const button = el("button", { class: "button small primary", onclick }, t("offers.accept"));
    ignoreTaps(suggestion);
    setChildren(suggestion, el("p", {}, t("quick.others")), termList(terms), button);
  }

  function draw() {
    const seeking = app.queue.terms;
    const hadFocus = root.contains(document.activeElement);
    menu.hidden = seeking !== null;
    ratedField.hidden = menu.hidden || !app.account.player?.account;
    panel.hidden = seeking === null;
    setText(stop, t(app.queue.isLeaving ? "quick.leaving" : "quick.cancel"));
    setAttribute(stop, "aria-busy", app.queue.isLeaving);
    if (seeking ? !sameTerms(shown, seeking) : shown) {
      if (shown) lastQueue = { terms: shown, at: performance.now() };
      shown = seeking;
      // The panel and the presets take each other's place.
      ignoreTaps(root);
      setChildren(soughtTerms, seeking && termList(seeking));
      // The button that had the focus has just been hidden, so the focus must move.
      if (hadFocus) (seeking ? title : presets[0].button).focus({ preventScroll: true });
    }
    for (const { terms, waiting } of presets) {
      const count = seeks.find((queue) =>
        sameTerms(queue.terms, withRatedChoice(app, terms)),
      )?.count;
      setText(waiting, count ? t("quick.waiting", { count }) : "");
    }
    suggest(seeks.find(({ terms }) => !sameTerms(seeking, terms))?.terms ?? null);
    setText(botsTitle, t(suggested ? "quick.bots" : "quick.alone"));
  }

  async function load() {
    const requestedAt = performance.now();
    const answer = await getActivity().catch(() => null);
    if (!answer) return;
    maintenance.show(answer.maintenance);
    for (const { button } of presets) setAttribute(button, "aria-disabled", !!answer.maintenance);
    // Until `welcome` arrives, we do not know whether the counts include this player.
    if (!app.account.player) return;
    const recentTerms = lastQueue && requestedAt - lastQueue.at < STALE_MS ? lastQueue.terms : null;
    seeks = answer.seeks
      .map(({ terms, count }) => {
        const ours = sameTerms(app.queue.terms, terms) || sameTerms(recentTerms, terms);
        return { terms, count: count - Number(ours) };
      })
      .filter(({ terms, count }) => count > 0 && (!terms.rated || app.account.player?.account));
    // The server's cached count may not include this player yet.
    const online = formatNumber(Math.max(1, answer.online));
    setText(activity, t("lobby.crowd", { online, playing: formatNumber(answer.playing) }));
    draw();
  }

  app.account.changed.on(draw, signal);
  app.queue.changed.on(draw, signal);
  rated.changed.on(() => {
    // The offer form can change this preference too.
    ratedField.querySelectorAll("input")[Number(rated.value)].checked = true;
    draw();
  }, signal);
  app.welcomed.on(load, signal);
  ignoreTapsWhenMoved([maintenance.root, menu, panel], signal);
  poll(POLL_MS, signal, load);
  draw();
  return root;
}
