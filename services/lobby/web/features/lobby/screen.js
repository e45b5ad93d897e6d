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
import { lobbyLists } from "./lists.js";
import { openOfferForm } from "./offer-form.js";
import { quickPlay } from "./quick-play.js";
import { soloCards } from "./solo-cards.js";

/**
 * Shows the ways to start a match, what there is to do alone, and one list at a time.
 * @param {ScreenContext} context
 */
export function screen({ root, app, signal }) {
  const otherLanguage = language.value === "en" ? "es" : "en";
  /** @type {(purpose: "invite" | "practice" | "offer", picture: Parameters<typeof icon>[0]) => HTMLElement} */
  const shortcut = (purpose, iconName) =>
    el(
      "button",
      { class: "shortcut", onclick: () => openOfferForm(app, purpose) },
      icon(iconName),
      t(`lobby.${purpose}`),
    );
  const [quick, solo, lists] = [
    quickPlay(app, signal),
    soloCards(app, signal),
    lobbyLists(app, signal),
  ];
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
    el("h1", {}, t("lobby.title")),
    quick,
    solo,
    shortcuts,
    note,
  );
  const help = el(
    "p",
    { class: "help" },
    el("a", { class: "link", href: pathTo("rules") }, t("rules.title")),
    serverHas("records") &&
      el("a", { class: "link", href: pathTo("leaderboard") }, t("leaders.title")),
    el(
      "button",
      { class: "link", lang: otherLanguage, onclick: () => chooseLanguage(otherLanguage) },
      LANGUAGE_NAMES[otherLanguage],
    ),
  );
  const drawNote = () => note && (note.hidden = !app.account.isGuestWithHistory);
  app.account.changed.on(drawNote, signal);
  drawNote();
  root.className = "lobby";
  setChildren(root, hero, lists, help);
  ignoreTapsWhenMoved([hero, quick, solo, shortcuts, lists, help], signal);
}
