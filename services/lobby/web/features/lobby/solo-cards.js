/** @import { App } from "../../app/state.js" */
import { serverHas } from "../../lib/config.js";
import { plural, t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { deviceStorage } from "../../lib/storage.js";
import { poll } from "../../lib/timer.js";
import { getDaily, localDate } from "../../net/daily.js";
import { el, setText } from "../../ui/dom.js";

/** This is how often we look whether midnight has passed. The server is asked once for each date. */
const DATE_CHECK_MS = 1_000;

/** @type {(route: "daily" | "learn" | "progress", detail: HTMLElement) => HTMLElement} */
const card = (route, detail) =>
  el("a", { class: "card solo", href: pathTo(route) }, el("b", {}, t(`${route}.title`)), detail);

/**
 * Builds the links to the daily code, and to the lesson or, once the player knows the game, their progress.
 * @param {App} app
 * @param {AbortSignal} signal
 */
export function soloCards(app, signal) {
  const isNew = !deviceStorage.get("played") && !deviceStorage.get("learned");
  const second = isNew ? "learn" : serverHas("records") && "progress";
  return el(
    "div",
    { class: "solo-cards" },
    serverHas("records") && dailyCard(app, signal),
    second && card(second, el("small", {}, t(`solo.${second}`))),
  );
}

/**
 * @param {App} app
 * @param {AbortSignal} signal
 */
function dailyCard(app, signal) {
  const detail = el("small", {}, t("solo.daily"));
  let askedFor = "";

  async function load() {
    const today = localDate();
    // A player who has never opened a daily code has no streak to show, unless they have an account.
    if (
      today === askedFor ||
      !app.socket.online ||
      !(deviceStorage.get("daily") || app.account.player?.account)
    )
      return;
    askedFor = today;
    const daily = await getDaily(today, today).catch(() => null);
    const streak = daily?.streak && t("daily.streak", { days: plural("days", daily.streak) });
    setText(
      detail,
      `${daily?.solved ? "✓ " : ""}${streak || t(daily?.solved ? "solo.solved" : "solo.daily")}`,
    );
  }

  app.welcomed.on(load, signal);
  poll(DATE_CHECK_MS, signal, load);
  return card("daily", detail);
}
