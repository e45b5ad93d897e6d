/** @import { App } from "../app/state.js" */
/** @import { Language } from "../lib/i18n.js" */
/** @import { Player } from "../net/protocol.js" */
import { serverHas } from "../lib/config.js";
import { switchLanguage, t } from "../lib/i18n.js";
import { language, notifies, theme } from "../lib/preferences.js";
import { pathTo } from "../lib/router.js";
import { choice } from "./choice.js";
import { openDialog } from "./dialog.js";
import { el, setAttribute, setText } from "./dom.js";
import { errorMessage, toast } from "./notices.js";

/** Each language is named in that language, for someone who cannot read the current one. */
export const LANGUAGE_NAMES = { en: "English", es: "Español" };

/**
 * Switches the language, or says why its strings could not be loaded.
 * @param {Language} code
 */
export const chooseLanguage = (code) => switchLanguage(code).catch(() => toast(t("error.offline")));

/**
 * Opens the dialog for the player's name, language and theme.
 * @param {App} app
 */
export function openSettings(app) {
  const dialog = openDialog();
  const problem = el("p", { class: "problem", id: "name-problem", role: "alert" });
  /** @type {HTMLInputElement} */
  const name = el("input", {
    id: "name",
    type: "text",
    value: app.account.player?.name ?? "",
    autocomplete: "nickname",
    spellcheck: "false",
    "aria-describedby": "name-problem",
    onfocus: () => name.select(),
  });

  /** @param {Event} event */
  async function save(event) {
    event.preventDefault();
    if (name.value === app.account.player?.name) return dialog.close();
    try {
      await app.account.rename(name.value);
      dialog.close();
      if (app.matches.live) toast(t("settings.nextMatch"));
    } catch (error) {
      problem.textContent = errorMessage(error);
      setAttribute(name, "aria-invalid", true);
    }
  }

  function draw() {
    const languages = choice(
      t("settings.language"),
      /** @type {[Language, string][]} */ (Object.entries(LANGUAGE_NAMES)),
      language.value,
      async (code) => {
        await chooseLanguage(code);
        // If the switch failed, the radio buttons go back to the language that is still in use.
        if (language.value !== code && !dialog.signal.aborted) redraw();
      },
    );
    const themes = /** @type {const} */ (["auto", "light", "dark"]);
    dialog.show(
      t("settings.title"),
      app.account.player?.account !== true &&
        serverHas("guests") &&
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
      serverHas("records") && app.account.player !== null && ownPages(app.account.player),
      languages,
      choice(
        t("settings.theme"),
        themes.map((value) => [value, t(`theme.${value}`)]),
        theme.value,
        (value) => (theme.value = value),
      ),
      "Notification" in window && window === top && notificationChoice(),
    );
    return languages;
  }

  // Redrawing replaces the radio button that had the focus, so the new one is focused.
  const redraw = () => /** @type {HTMLElement} */ (draw().querySelector(":checked")).focus();
  language.changed.on(redraw, dialog.signal);
  draw();
}

/** The browser asks for its permission only when the player switches notifications on. */
function notificationChoice() {
  const isOn = notifies.value && window.Notification.permission === "granted";
  const root = choice(
    t("settings.notify"),
    [
      [false, t("notify.off")],
      [true, t("notify.on")],
    ],
    isOn,
    async (isWanted) => {
      notifies.value = isWanted && (await window.Notification.requestPermission()) === "granted";
      root.querySelectorAll("input")[Number(notifies.value)].checked = true;
      setText(problem, notifies.value === isWanted ? "" : t("notify.refused"));
    },
  );
  const problem = root.appendChild(el("p", { class: "problem", role: "alert" }));
  return root;
}

/** @param {Player} player */
const ownPages = ({ id, account }) =>
  el(
    "div",
    { class: "shortcuts" },
    el("a", { class: "shortcut", href: pathTo("profile", id) }, t("settings.profile")),
    el(
      "a",
      { class: "shortcut", href: pathTo("account") },
      t(account || !serverHas("passwords") ? "account.title" : "account.enter"),
    ),
  );
