/** @import { Session } from "../session.js" */
/** @import { Key } from "../text.js" */
import { el, fill, setAttribute, setText } from "../dom.js";
import { sound } from "../preferences.js";
import { matchPath } from "../router.js";
import { t } from "../text.js";
import { icon } from "./icon.js";
import { openSettings } from "./settings.js";

/** Most reconnections are over sooner, and a banner that only flashed would alarm for nothing. */
const BANNER_DELAY_MS = 800;
/** The first connection makes a guest too, and on a slow network that takes a while. */
const FIRST_BANNER_DELAY_MS = 3_000;

/**
 * The top of every screen, with the banners for a lost signal and for what waits elsewhere.
 * @param {Session} session
 * @param {AbortSignal} signal
 */
export function header(session, signal) {
  const name = el("bdi");
  const mute = el("button", {
    class: "icon-button",
    "aria-label": t("nav.sound"),
    title: t("nav.sound"),
    onclick: () => (sound.value = !sound.value),
  });
  const settings = el(
    "button",
    { class: "you", title: t("settings.title"), onclick: () => openSettings(session) },
    icon("person"),
    name,
  );
  const resume = el("a", { class: "resume", hidden: true });
  const banner = el("div", { class: "banner", role: "alert" });
  let played = "";

  function draw() {
    const { live, player } = session;
    setText(name, player?.name ?? "");
    setAttribute(settings, "aria-label", `${t("settings.title")}: ${player?.name ?? ""}`);
    setAttribute(mute, "aria-pressed", sound.value);
    fill(mute, icon(sound.value ? "sound" : "muted"));
    if (live) played = live.id;
    const call = elsewhere();
    resume.hidden = !call || call.path === location.pathname;
    if (!call) return;
    resume.href = call.path;
    setText(resume, t(call.words));
  }

  /** @returns {{ path: string, words: Key } | null} what wants the player on another screen */
  function elsewhere() {
    const { live, rematchOffered, seeking } = session;
    if (live) return { path: matchPath(live.id), words: "nav.resume" };
    if (rematchOffered) return { path: matchPath(rematchOffered), words: "nav.rematch" };
    if (seeking) return { path: "/", words: "nav.seeking" };
    // If the match ends behind this screen, the link stays and leads to its result.
    return played ? { path: matchPath(played), words: "nav.result" } : null;
  }

  let timer = 0;
  function drawBanner() {
    clearTimeout(timer);
    const { online, obstacle } = session.socket;
    if (online || obstacle === "login") return fill(banner);
    const reason = obstacle ?? (session.player ? "lost" : "connecting");
    const warn = () => fill(banner, el("p", {}, t(`net.${reason}`)));
    if (obstacle || banner.hasChildNodes()) return warn();
    timer = setTimeout(warn, session.player ? BANNER_DELAY_MS : FIRST_BANNER_DELAY_MS);
  }

  session.changed.on(draw, signal);
  sound.changed.on(draw, signal);
  session.socket.statusChanged.on(drawBanner, signal);
  draw();
  drawBanner();

  const brand = el("a", { class: "brand", href: "/" }, el("span", { class: "logo" }), "Picas");
  const rules = el("a", { class: "nav-link", href: "/rules" }, t("nav.rules"));
  return el(
    "header",
    { class: "top" },
    el("nav", {}, brand, rules, mute, settings),
    banner,
    el("div", { "aria-live": "polite" }, resume),
  );
}
