/** @import { StringKey } from "../lib/string-keys.js" */
/** @import { App } from "./state.js" */
import { LOGO, SITE_NAME } from "../lib/config.js";
import { t } from "../lib/i18n.js";
import { sound } from "../lib/preferences.js";
import { pathTo } from "../lib/router.js";
import { el, setAttribute, setChildren, setText } from "../ui/dom.js";
import { icon } from "../ui/icon.js";
import { openSettings } from "../ui/settings-dialog.js";
import { ignoreTaps } from "../ui/tap-guard.js";
import { challengeBar } from "./challenge-bar.js";

/** Most reconnections take less than this, and do not need a banner. */
const BANNER_DELAY_MS = 800;
/** The first connection also creates a guest, which takes a while on a slow network. */
const FIRST_BANNER_DELAY_MS = 3_000;

/**
 * Builds the header, with the connection banner and a link to anything that is waiting on another
 * screen.
 * @param {App} app
 * @param {AbortSignal} signal
 */
export function header(app, signal) {
  const name = el("bdi");
  const mute = el("button", {
    class: "icon-button",
    "aria-label": t("nav.sound"),
    title: t("nav.sound"),
    onclick: () => (sound.value = !sound.value),
  });
  const settings = el(
    "button",
    { class: "settings-button", title: t("settings.title"), onclick: () => openSettings(app) },
    icon("person"),
    name,
  );
  const resume = el("a", { class: "resume", hidden: true });
  const banner = el("div", { class: "banner", role: "alert" });
  let lastMatchId = "";

  function draw() {
    const { live } = app.matches;
    const { player } = app.account;
    setText(name, player?.name ?? "");
    setAttribute(settings, "aria-label", `${t("settings.title")}: ${player?.name ?? ""}`);
    setAttribute(mute, "aria-pressed", sound.value);
    setChildren(mute, icon(sound.value ? "sound" : "muted"));
    if (live) lastMatchId = live.id;
    const pending = pendingLink();
    const wasHidden = resume.hidden;
    resume.hidden = !pending || pending.path === location.pathname;
    if (wasHidden && !resume.hidden && resume.isConnected) ignoreTaps(resume);
    if (!pending) return;
    resume.href = pending.path;
    setText(resume, t(pending.label));
  }

  /** @returns {{ path: string, label: StringKey } | null} a link to what is waiting for the player */
  function pendingLink() {
    const { live } = app.matches;
    const { offeredId } = app.rematch;
    const livePath = live && pathTo("match", live.id);
    // A seek stays open during a match against a bot.
    if (livePath && (livePath !== location.pathname || !app.queue.terms))
      return { path: livePath, label: "nav.resume" };
    if (offeredId) return { path: pathTo("match", offeredId), label: "nav.rematch" };
    if (app.queue.terms) return { path: pathTo("lobby"), label: "nav.seeking" };
    // If the match ends while this screen is open, the link stays and leads to its result.
    if (lastMatchId) return { path: pathTo("match", lastMatchId), label: "nav.result" };
    const { id } = app.tournament;
    return id ? { path: pathTo("tournament", id), label: "nav.tournament" } : null;
  }

  let timer = 0;
  function drawBanner() {
    clearTimeout(timer);
    const { online, blockedBy } = app.socket;
    // The account screen explains these two.
    if (online || blockedBy === "login" || blockedBy === "banned") return setChildren(banner);
    const reason =
      blockedBy ?? (app.account.player ? "lost" : navigator.onLine ? "connecting" : "offline");
    const warn = () => setChildren(banner, el("p", {}, t(`net.${reason}`)));
    if (blockedBy || reason === "offline" || banner.hasChildNodes()) return warn();
    timer = setTimeout(warn, app.account.player ? BANNER_DELAY_MS : FIRST_BANNER_DELAY_MS);
  }

  for (const part of [app.account, app.matches, app.queue, app.rematch, app.tournament])
    part.changed.on(draw, signal);
  sound.changed.on(draw, signal);
  app.socket.statusChanged.on(drawBanner, signal);
  for (const change of ["online", "offline"]) addEventListener(change, drawBanner, { signal });
  draw();
  drawBanner();

  const brand = el(
    "a",
    { class: "brand", href: pathTo("lobby") },
    LOGO ? el("img", { src: LOGO, alt: "" }) : el("span", { class: "logo" }),
    el("span", { class: "brand-name" }, SITE_NAME),
  );
  const rules = el("a", { class: "nav-link", href: pathTo("rules") }, t("nav.rules"));
  return el(
    "header",
    { class: "top" },
    el("nav", {}, brand, rules, mute, settings),
    banner,
    el("div", { "aria-live": "polite" }, resume, challengeBar(app, signal)),
  );
}
