/** @import { ScreenContext } from "../../app/screens.js" */
import { serverHas } from "../../lib/config.js";
import { t } from "../../lib/i18n.js";
import { language } from "../../lib/preferences.js";
import { pathTo } from "../../lib/router.js";
import { el, setChildren } from "../../ui/dom.js";
import { guestNote } from "../../ui/guest-note.js";
import { icon } from "../../ui/icon.js";
import { LANGUAGE_NAMES, chooseLanguage } from "../../ui/settings-dialog.js";
import { ignoreTapsWhenMoved } from "../../ui/tap-guard.js";
import { legend, tiles } from "../../ui/tiles.js";
import { tournamentList } from "../tournament-list/list.js";
import { liveList } from "./live-list.js";
import { openOfferForm } from "./offer-form.js";
import { offerList } from "./offer-list.js";
import { quickPlay } from "./quick-play.js";

const TOURNAMENTS_SHOWN = 3;

/**
 * Shows the ways to start a match, the open offers, the public tournaments and the live matches.
 * @param {ScreenContext} context
 */
export function screen({ root, app, signal }) {
  const otherLanguage = language.value === "en" ? "es" : "en";
  /** @type {(purpose: Parameters<typeof openOfferForm>[1], picture: Parameters<typeof icon>[0]) => HTMLElement} */
  const shortcut = (purpose, iconName) =>
    el(
      "button",
      { class: "shortcut", onclick: () => openOfferForm(app, purpose) },
      icon(iconName),
      t(`lobby.${purpose}`),
    );
  const quick = quickPlay(app, signal);
  const shortcuts = el(
    "div",
    { class: "shortcuts" },
    shortcut("invite", "link"),
    shortcut("practice", "bot"),
    shortcut("offer", "plus"),
  );
  const note = guestNote();
  const hero = el(
    "div",
    { class: "hero" },
    el(
      "div",
      { class: "hero-tiles fresh" },
      tiles("40719", ["exact", "absent", "present", "exact", "present"]),
    ),
    el("h1", {}, t("lobby.title")),
    el("p", {}, t("lobby.pitch")),
    quick,
    shortcuts,
    note,
  );
  const help = el(
    "div",
    { class: "help" },
    legend(),
    el(
      "p",
      {},
      el("a", { class: "link", href: pathTo("rules") }, t("rules.title")),
      serverHas("records") &&
        el("a", { class: "link", href: pathTo("leaderboard") }, t("leaders.title")),
      el(
        "button",
        {
          class: "link",
          lang: otherLanguage,
          onclick: () => chooseLanguage(otherLanguage),
        },
        LANGUAGE_NAMES[otherLanguage],
      ),
    ),
  );
  const action = el("a", { class: "link", href: pathTo("tournaments") }, t("lobby.tournaments"));
  const tournaments = tournamentList(
    { title: t("tournaments.title"), limit: TOURNAMENTS_SHOWN, action },
    signal,
  );
  const lists = [offerList(app, signal), tournaments, liveList(signal)];
  const drawNote = () => note && (note.hidden = !app.account.isGuestWithHistory);
  app.account.changed.on(drawNote, signal);
  drawNote();
  root.className = "lobby";
  setChildren(root, hero, el("div", { class: "lists" }, ...lists), help);
  ignoreTapsWhenMoved([hero, quick, shortcuts, ...lists, help], signal);
}
