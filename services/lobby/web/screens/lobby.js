/** @import { Session } from "../session.js" */
import { el } from "../dom.js";
import { has } from "../features.js";
import { liveList } from "../lobby/live-list.js";
import { openOfferForm } from "../lobby/offer-form.js";
import { offerList } from "../lobby/offer-list.js";
import { quickPlay } from "../lobby/quick-play.js";
import { icon } from "../parts/icon.js";
import { complain } from "../parts/notices.js";
import { LANGUAGE_NAMES } from "../parts/settings.js";
import { legend, tiles } from "../parts/tiles.js";
import { language } from "../preferences.js";
import { switchLanguage, t } from "../text.js";

/**
 * @param {Session} session
 * @param {AbortSignal} signal
 */
export function lobbyScreen(session, signal) {
  const otherLanguage = language.value === "en" ? "es" : "en";
  /** @type {(purpose: Parameters<typeof openOfferForm>[1], picture: Parameters<typeof icon>[0]) => HTMLElement} */
  const way = (purpose, picture) =>
    el(
      "button",
      { class: "way", onclick: () => openOfferForm(session, purpose) },
      icon(picture),
      t(`lobby.${purpose}`),
    );
  const hero = el(
    "div",
    { class: "hero" },
    el(
      "div",
      { class: "motto fresh" },
      tiles("40719", ["exact", "absent", "present", "exact", "present"]),
    ),
    el("h1", {}, t("lobby.title")),
    el("p", {}, t("lobby.pitch")),
    quickPlay(session, signal),
    el(
      "div",
      { class: "ways" },
      way("invite", "link"),
      way("practice", "bot"),
      way("offer", "plus"),
    ),
  );
  const primer = el(
    "div",
    { class: "primer" },
    legend(),
    el(
      "p",
      {},
      el("a", { class: "link", href: "/rules" }, t("rules.title")),
      has("records") && el("a", { class: "link", href: "/leaderboard" }, t("leaders.title")),
      el(
        "button",
        {
          class: "link",
          lang: otherLanguage,
          onclick: () => switchLanguage(otherLanguage).catch(complain),
        },
        LANGUAGE_NAMES[otherLanguage],
      ),
    ),
  );
  const lists = el("div", { class: "lists" }, offerList(session, signal), liveList(signal));
  return el("main", { class: "lobby" }, hero, lists, primer);
}
