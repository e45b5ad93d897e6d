import { t } from "../lib/i18n.js";
import { pathTo } from "../lib/router.js";
import { el } from "./dom.js";
import { tiles } from "./tiles.js";

/**
 * Builds the card that is shown when a link's subject does not exist.
 * @param {"page" | "match" | "offer" | "player" | "tournament"} what
 */
export const notFound = (what) =>
  el(
    "div",
    { class: "card notice" },
    tiles("404", ["absent", "absent", "absent"]),
    el("h1", {}, t(`gone.${what}`)),
    el("p", {}, t(`gone.${what}.why`)),
    el("a", { class: "button primary", href: pathTo("lobby") }, t("nav.toLobby")),
  );

/** Builds the placeholder that is shown while a screen or its data is loading. */
export const loading = () => el("h1", { class: "loading waiting" }, t("net.loading"));

/**
 * Builds the card that is shown when a screen or its data fails to load.
 * @param {string} reason
 * @param {() => unknown} retry
 */
export const loadFailed = (reason, retry) =>
  el(
    "div",
    { class: "card notice" },
    el("h1", {}, t("net.failed")),
    el("p", {}, reason),
    el("button", { class: "button primary", onclick: retry }, t("net.retry")),
  );
