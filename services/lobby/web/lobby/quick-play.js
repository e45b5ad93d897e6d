/** @import { Crowd, Level, Terms } from "../net/protocol.js" */
/** @import { Session } from "../session.js" */
import { el, fill, setAttribute, setText } from "../dom.js";
import { getCrowd } from "../net/api.js";
import { icon } from "../parts/icon.js";
import { complain } from "../parts/notices.js";
import { LEVELS } from "../parts/player.js";
import { sameTerms, termList, termWords } from "../parts/terms.js";
import { rated } from "../preferences.js";
import { figure, t } from "../text.js";
import { poll } from "../timer.js";
import { maintenanceNotice } from "./maintenance.js";
import { staked, stakesChoice } from "./stakes.js";

const POLL_MS = 2_000;
/** For this long after we leave a queue, the server's cached count may still include us. */
const STALE_MS = 2_000;

/**
 * Few, because each one splits the players who are waiting. The first is the default.
 * @type {[name: "standard" | "blitz" | "classic" | "expert", terms: Terms][]}
 */
const PRESETS = [
  ["standard", { length: 5, repeats: true, format: "positional", clock_ms: 300_000 }],
  ["blitz", { length: 4, repeats: true, format: "positional", clock_ms: 60_000 }],
  ["classic", { length: 4, repeats: false, format: "totals", clock_ms: 600_000 }],
  ["expert", { length: 5, repeats: true, format: "totals", clock_ms: 900_000 }],
];

/**
 * One tap to wait for a stranger, and a second to play a bot instead. Also says who is around.
 * @param {Session} session
 * @param {AbortSignal} signal
 */
export function quickPlay(session, signal) {
  /** @type {Crowd["seeks"]} other players' */
  let seeks = [];
  /** @type {Terms | null} */
  let shown = null;
  /** @type {{ terms: Terms, at: number } | null} the queue that we were in last */
  let left = null;

  /** @param {Terms | null} terms */
  const seek = (terms) => session.seek(terms).catch(complain);

  const presets = PRESETS.map(([name, terms], at) => {
    const [clock, length, format] = termWords(terms);
    const waiting = el("span", { class: "queue" });
    const button = el(
      "button",
      {
        class: at === 0 ? "button primary preset" : "button preset",
        title: termWords(terms).join(" · "),
        onclick: () => seek(staked(session, terms)),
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
   * @param {MouseEvent} click
   */
  async function practise(level, click) {
    // The bots appear where the presets were, so a double click on one of those lands here.
    if (!shown || click.detail > 1 || bots.ariaBusy === "true") return;
    bots.ariaBusy = "true";
    await session.practice({ ...shown, rated: false }, level).catch(complain);
    bots.ariaBusy = "false";
  }

  const title = el("h2", { class: "waiting", tabindex: -1 }, t("quick.seeking"));
  const sought = el("div");
  const elsewhere = el("div", { class: "elsewhere" });
  const invitation = el("p", { id: "bots-title" });
  /** @type {HTMLElement} */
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
  const stop = el("button", { class: "link", onclick: () => seek(null) }, t("quick.cancel"));
  const panel = el(
    "div",
    { class: "card seeking" },
    title,
    sought,
    invitation,
    bots,
    stop,
    elsewhere,
  );
  const stakes = el("div", { class: "stakes" }, stakesChoice("quick.stakes"));
  const crowd = el("p", { class: "crowd" });
  const maintenance = maintenanceNotice();
  const root = el(
    "section",
    { class: "quick", "aria-label": t("quick.title") },
    maintenance.root,
    menu,
    stakes,
    panel,
    crowd,
  );

  /** @type {Terms | null} */
  let suggested = null;
  /** @param {Terms | null} terms on which someone else waits */
  function suggest(terms) {
    if (terms ? sameTerms(suggested, terms) : !suggested) return;
    suggested = terms;
    if (!terms) return fill(elsewhere);
    const join = { class: "button small primary", onclick: () => seek(terms) };
    const button = el("button", join, t("offers.accept"));
    fill(elsewhere, el("p", {}, t("quick.others")), termList(terms), button);
  }

  function draw() {
    const { seeking } = session;
    const hadFocus = root.contains(document.activeElement);
    menu.hidden = seeking !== null;
    stakes.hidden = menu.hidden || !session.player?.account;
    panel.hidden = seeking === null;
    if (seeking ? !sameTerms(shown, seeking) : shown) {
      if (shown) left = { terms: shown, at: performance.now() };
      shown = seeking;
      fill(sought, seeking && termList(seeking));
      // The button that was pressed has just been hidden.
      if (hadFocus) (seeking ? title : presets[0].button).focus({ preventScroll: true });
    }
    for (const { terms, waiting } of presets) {
      const count = seeks.find((queue) => sameTerms(queue.terms, staked(session, terms)))?.count;
      setText(waiting, count ? t("quick.waiting", { count }) : "");
    }
    suggest(seeks.find(({ terms }) => !sameTerms(seeking, terms))?.terms ?? null);
    setText(invitation, t(suggested ? "quick.bots" : "quick.alone"));
  }

  async function load() {
    const asked = performance.now();
    const answer = await getCrowd().catch(() => null);
    if (!answer) return;
    maintenance.show(answer.maintenance);
    for (const { button } of presets) setAttribute(button, "aria-disabled", !!answer.maintenance);
    // Until `welcome`, a seek of our own can't be told from another's.
    if (!session.player) return;
    const lately = left && asked - left.at < STALE_MS ? left.terms : null;
    seeks = answer.seeks
      .map(({ terms, count }) => {
        const ours = sameTerms(session.seeking, terms) || sameTerms(lately, terms);
        return { terms, count: count - Number(ours) };
      })
      .filter(({ terms, count }) => count > 0 && (!terms.rated || session.player?.account));
    // The count may be from just before we came.
    const online = figure(Math.max(1, answer.online));
    setText(crowd, t("lobby.crowd", { online, playing: figure(answer.playing) }));
    draw();
  }

  session.changed.on(draw, signal);
  rated.changed.on(() => {
    // The offer form has the same choice.
    stakes.querySelectorAll("input")[Number(rated.value)].checked = true;
    draw();
  }, signal);
  session.welcomed.on(load, signal);
  poll(POLL_MS, signal, load);
  draw();
  return root;
}
