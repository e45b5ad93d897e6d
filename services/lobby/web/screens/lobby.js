/** @import { Session } from "../session.js" */
import { el } from "../dom.js";
import { icon } from "../parts/icon.js";
import { openOfferForm } from "../parts/offer-form.js";
import { offerList } from "../parts/offer-list.js";
import { LANGUAGE_NAMES } from "../parts/settings.js";
import { legend, tiles } from "../parts/tiles.js";
import { language } from "../preferences.js";
import { t } from "../text.js";

/**
 * @param {Session} session
 * @param {AbortSignal} signal
 */
export function lobbyScreen(session, signal) {
  const otherLanguage = language.value === "en" ? "es" : "en";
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
    el(
      "div",
      { class: "actions" },
      el(
        "button",
        { class: "button primary", onclick: () => openOfferForm(session, false) },
        icon("plus"),
        t("lobby.offer"),
      ),
      el(
        "button",
        { class: "button", onclick: () => openOfferForm(session, true) },
        icon("link"),
        t("lobby.invite"),
      ),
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
      el(
        "button",
        { class: "link", lang: otherLanguage, onclick: () => (language.value = otherLanguage) },
        LANGUAGE_NAMES[otherLanguage],
      ),
    ),
  );
  return el("main", { class: "lobby" }, hero, offerList(session, signal), primer);
}
