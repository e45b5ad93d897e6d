/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { App } from "../../app/state.js" */
/** @import { Offer } from "../../net/protocol.js" */
import { t } from "../../lib/i18n.js";
import { navigate, pathTo } from "../../lib/router.js";
import { sleep } from "../../lib/timer.js";
import { getOffer } from "../../net/api.js";
import { hasErrorCode } from "../../net/request-error.js";
import { el, setAttribute, setChildren, setText } from "../../ui/dom.js";
import { showError } from "../../ui/notices.js";
import { notFound } from "../../ui/placeholder.js";
import { accountBadge } from "../../ui/player.js";
import { openSettings } from "../../ui/settings-dialog.js";
import { canShare, copyLink, shareLink, shareUrl } from "../../ui/share.js";
import { termList } from "../../ui/terms.js";
import { tiles } from "../../ui/tiles.js";

/** This is the delay before trying again when an offer fails to load or its owner is away. */
const RETRY_MS = 2_000;

/**
 * Shows an offer. Its owner gets a link to share, and anyone else gets a button to accept it.
 * @param {ScreenContext} context
 */
export function screen({ root, app, params: { offer: id }, signal }) {
  const showClosed = () => setChildren(root, notFound("offer"));

  async function load() {
    const offer = app.offers.list.find((own) => own.id === id) ?? (await fetchOffer(id, signal));
    if (!offer) showClosed();
    else if (offer.player.id === app.account.player?.id)
      setChildren(root, hostCard(app, offer, showClosed, signal));
    else setChildren(root, guestCard(app, offer, showClosed, signal));
  }

  // Until `welcome` arrives, we do not know whether the player owns the offer.
  const awaitingWelcome = new AbortController();
  signal.addEventListener("abort", () => awaitingWelcome.abort());
  if (app.account.player) load();
  else {
    app.welcomed.on(() => {
      awaitingWelcome.abort();
      load();
    }, awaitingWelcome.signal);
  }
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
async function fetchOffer(id, signal) {
  while (!signal.aborted) {
    try {
      return await getOffer(id);
    } catch (error) {
      if (hasErrorCode(error, "not_found")) break;
      await sleep(RETRY_MS, signal);
    }
  }
  return null;
}

/**
 * @param {App} app
 * @param {Offer} offer
 * @param {() => void} showClosed
 * @param {AbortSignal} signal
 */
function hostCard(app, { id, terms }, showClosed, signal) {
  const path = pathTo("invite", id);
  /** @type {HTMLInputElement} */
  const link = el("input", {
    type: "text",
    readonly: true,
    value: shareUrl(path),
    "aria-label": t("invite.link"),
    onfocus: () => link.select(),
  });
  const cancel = () =>
    app.offers.cancel(id).then(() => navigate(pathTo("lobby"), { replace: true }), showError);
  // An offer expires if its owner is disconnected for long.
  app.welcomed.on(() => app.offers.list.some((own) => own.id === id) || showClosed(), signal);
  return el(
    "div",
    { class: "card notice" },
    tiles("?".repeat(terms.length)),
    el("h1", {}, t("invite.send")),
    termList(terms),
    el("p", {}, t("invite.how")),
    link,
    el(
      "div",
      { class: "actions" },
      canShare() &&
        el(
          "button",
          { class: "button primary", onclick: () => shareLink(path, t("invite.message")) },
          t("share.share"),
        ),
      el(
        "button",
        { class: canShare() ? "button" : "button primary", onclick: () => copyLink(path) },
        t("share.copy"),
      ),
    ),
    el("p", { class: "waiting" }, t("offers.waiting")),
    el("button", { class: "link", onclick: cancel }, t("invite.cancel")),
  );
}

/**
 * @param {App} app
 * @param {Offer} offer
 * @param {() => void} showClosed
 * @param {AbortSignal} signal
 */
function guestCard(app, { id, terms, player, away }, showClosed, signal) {
  const absence = away ? t("invite.absent", { name: player.name }) : "";
  const status = el("p", { role: "status" }, absence);
  const button = el("button", { class: "button primary", onclick: accept }, t("invite.accept"));
  const playingAs = el("span");
  let accepting = false;

  async function accept() {
    if (accepting) return;
    setAttribute(button, "aria-disabled", (accepting = true));
    while (!signal.aborted) {
      try {
        return await app.offers.accept(id);
      } catch (error) {
        if (hasErrorCode(error, "offer_gone")) return showClosed();
        if (!hasErrorCode(error, "owner_away")) {
          showError(error);
          break;
        }
        status.className = "waiting";
        setText(status, t("invite.away", { name: player.name }));
        await sleep(RETRY_MS, signal);
      }
    }
    setText(status, "");
    setAttribute(button, "aria-disabled", (accepting = false));
  }

  const drawPlayingAs = () =>
    setText(playingAs, t("invite.alias", { name: app.account.player?.name ?? "" }));
  app.account.changed.on(drawPlayingAs, signal);
  drawPlayingAs();

  return el(
    "div",
    { class: "card notice" },
    tiles("?".repeat(terms.length)),
    el(
      "h1",
      {},
      ...(player.account ? [accountBadge(), " "] : []),
      t("invite.challenge", { name: player.name }),
    ),
    termList(terms),
    el("p", {}, t("lobby.pitch")),
    el("div", { class: "actions" }, button),
    status,
    el(
      "p",
      {},
      playingAs,
      " ",
      el("button", { class: "link", onclick: () => openSettings(app) }, t("invite.rename")),
    ),
  );
}
