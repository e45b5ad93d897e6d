/** @import { Player } from "../net/protocol.js" */
/** @import { Session } from "../session.js" */
import { el, setAttribute } from "../dom.js";
import { has } from "../features.js";
import { language, theme } from "../preferences.js";
import { profilePath } from "../router.js";
import { explain, switchLanguage, t } from "../text.js";
import { choice } from "./choice.js";
import { openDialog } from "./dialog.js";
import { complain, toast } from "./notices.js";

/** Each in its own tongue, for someone who can't read the current one. */
export const LANGUAGE_NAMES = { en: "English", es: "Español" };

/**
 * The player's name, language and theme.
 * @param {Session} session
 */
export function openSettings(session) {
  const dialog = openDialog();
  const problem = el("p", { class: "problem", id: "name-problem", role: "alert" });
  /** @type {HTMLInputElement} */
  const name = el("input", {
    id: "name",
    type: "text",
    value: session.player?.name ?? "",
    autocomplete: "nickname",
    spellcheck: "false",
    "aria-describedby": "name-problem",
    onfocus: () => name.select(),
  });

  /** @param {Event} event */
  async function save(event) {
    event.preventDefault();
    if (name.value === session.player?.name) return dialog.close();
    try {
      await session.rename(name.value);
      dialog.close();
      if (session.live) toast(t("settings.nextMatch"));
    } catch (error) {
      problem.textContent = explain(error);
      setAttribute(name, "aria-invalid", true);
    }
  }

  function draw() {
    const languages = choice(
      t("settings.language"),
      /** @type {[typeof language.value, string][]} */ (Object.entries(LANGUAGE_NAMES)),
      language.value,
      (value) => switchLanguage(value).catch(complain),
    );
    const themes = /** @type {const} */ (["auto", "light", "dark"]);
    dialog.show(
      t("settings.title"),
      session.player?.account !== true &&
        has("guests") &&
        el(
          "form",
          { onsubmit: save },
          el("label", { for: "name" }, t("settings.name")),
          el(
            "div",
            { class: "field" },
            name,
            el("button", { class: "button primary" }, t("settings.save")),
          ),
          problem,
        ),
      has("records") && session.player !== null && ownPages(session.player),
      languages,
      choice(
        t("settings.theme"),
        themes.map((value) => [value, t(`theme.${value}`)]),
        theme.value,
        (value) => (theme.value = value),
      ),
    );
    return languages;
  }

  // Redrawing replaces the button that was just chosen, so its successor takes the focus.
  const redraw = () => /** @type {HTMLElement} */ (draw().querySelector(":checked")).focus();
  language.changed.on(redraw, dialog.signal);
  draw();
}

/** @param {Player} player */
const ownPages = ({ id, account }) =>
  el(
    "div",
    { class: "ways" },
    el("a", { class: "way", href: profilePath(id) }, t("settings.profile")),
    el(
      "a",
      { class: "way", href: "/account" },
      t(account || !has("passwords") ? "account.title" : "account.enter"),
    ),
  );
