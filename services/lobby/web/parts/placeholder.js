import { el } from "../dom.js";
import { tiles } from "./tiles.js";
import { t } from "../text.js";

/**
 * What a link shows when its match, offer or player is not there.
 * @param {"match" | "offer" | "player"} what
 */
export const deadEnd = (what) =>
  el(
    "div",
    { class: "card notice" },
    tiles("404", ["absent", "absent", "absent"]),
    el("h1", {}, t(`gone.${what}`)),
    el("p", {}, t(`gone.${what}.why`)),
    el("a", { class: "button primary", href: "/" }, t("nav.toLobby")),
  );

/** Stands in for a screen whose subject has not arrived yet. */
export const loading = () => el("h1", { class: "loading waiting" }, t("net.loading"));
