/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { App } from "../../app/state.js" */
/** @import { Offer } from "../../net/protocol.js" */
import { serverHas } from "../../lib/config.js";
import { t } from "../../lib/i18n.js";
import { navigate, pathTo } from "../../lib/router.js";
import { poll, sleep } from "../../lib/timer.js";
import { getOffer } from "../../net/api.js";
import { getProfile } from "../../net/records.js";
import { hasErrorCode } from "../../net/request-error.js";
import { el, setAttribute, setChildren, setText } from "../../ui/dom.js";
import { hostLogin } from "../../ui/host-login.js";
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
  const toLobby = () => navigate(pathTo("lobby"), { replace: true });

  async function load() {
    const offer = app.offers.list.find((own) => own.id === id) ?? (await fetchOffer(id, signal));
    if (!offer) showClosed();
    else if (offer.player.id === app.account.player?.id)
      setChildren(root, hostCard(app, offer, offer.to ? toLobby : showClosed, signal));
    else setChildren(root, guestCard(app, offer, showClosed, signal));
  }

  // Until `welcome` arrives, we do not know whether the player owns the offer. They may also sign up
  // in another tab, and can then accept a rated one.
  /** @type {boolean | null} */
  let loadedForAccount = null;
  function loadIfNeeded() {
    const { player } = app.account;
    if (!player || loadedForAccount === !!player.account) return;
    loadedForAccount = !!player.account;
    load();
  }
  app.welcomed.on(loadIfNeeded, signal);
  loadIfNeeded();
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
function hostCard(app, { id, terms, to }, showClosed, signal) {
  const path = pathTo("invite", id);
  /** @type {HTMLInputElement} */
  const link = el("input", {
    type: "text",
    readonly: true,
    value: shareUrl(path),
    "aria-label": t("invite.link"),
    onfocus: () => link.select(),
  });
  const toLobby = () => signal.aborted || navigate(pathTo("lobby"), { replace: true });
  const cancel = el("button", {
    class: "link",
    onclick: () => app.offers.cancel(id).then(toLobby, showError),
  });
  function drawCancel() {
    const isCancelling = app.offers.cancelling.has(id);
    setText(
      cancel,
      t(isCancelling ? "invite.cancelling" : to ? "invite.withdraw" : "invite.cancel"),
    );
    setAttribute(cancel, "aria-busy", isCancelling);
  }
  drawCancel();
  app.offers.changed.on(drawCancel, signal);
  app.offers.cancelled.on((cancelled) => cancelled === id && showClosed(), signal);
  // An offer expires if its owner is disconnected for long.
  app.welcomed.on(() => app.offers.list.some((own) => own.id === id) || showClosed(), signal);
  if (to) return challengeCard(to, terms, cancel);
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
    cancel,
  );
}

/**
 * @param {string} to the id of the challenged player
 * @param {Offer["terms"]} terms
 * @param {HTMLElement} cancel
 */
function challengeCard(to, terms, cancel) {
  const waiting = el("p", { class: "waiting" }, t("offers.waiting"));
  // The card does without the name if it can't be had.
  getProfile(to).then(
    ({ player }) => setText(waiting, t("invite.awaited", { name: player.name })),
    () => {},
  );
  return el(
    "div",
    { class: "card notice" },
    tiles("?".repeat(terms.length)),
    el("h1", {}, t("invite.challenged")),
    termList(terms),
    el("p", {}, t("invite.lasts")),
    cancel,
    waiting,
  );
}

/**
 * @param {App} app
 * @param {Offer} offer
 * @param {() => void} showClosed
 * @param {AbortSignal} signal
 */
function guestCard(app, offer, showClosed, signal) {
  const { id, terms } = offer;
  const title = el("h1");
  const status = el("p", { role: "status" });
  const button = el("button", { class: "button primary", onclick: accept }, t("invite.accept"));
  const playingAs = el("span");
  const needsAccount = !!terms.rated && !app.account.player?.account;
  let accepting = false;

  function drawOwner() {
    const { name, account } = offer.player;
    setChildren(title, ...(account ? [accountBadge(), " "] : []), t("invite.challenge", { name }));
    setText(status, offer.away && !needsAccount ? t("invite.absent", { name }) : "");
  }

  /** The owner may change their name, leave, come back or withdraw the offer. */
  async function refresh() {
    if (accepting || !root.isConnected) return;
    const latest = await getOffer(id).catch((error) =>
      hasErrorCode(error, "not_found") ? null : offer,
    );
    if (accepting || JSON.stringify(latest) === JSON.stringify(offer)) return;
    if (!latest) return showClosed();
    offer = latest;
    drawOwner();
  }

  async function accept() {
    if (accepting) return;
    setAttribute(button, "aria-busy", (accepting = true));
    while (!signal.aborted) {
      try {
        return await app.offers.accept(id, signal);
      } catch (error) {
        if (hasErrorCode(error, "offer_gone")) return showClosed();
        if (!hasErrorCode(error, "owner_away")) {
          showError(error);
          break;
        }
        status.className = "waiting";
        setText(status, t("invite.away", { name: offer.player.name }));
        await sleep(RETRY_MS, signal);
      }
    }
    status.className = "";
    drawOwner();
    setAttribute(button, "aria-busy", (accepting = false));
  }

  const drawPlayingAs = () =>
    setText(playingAs, t("invite.alias", { name: app.account.player?.name ?? "" }));
  const rename = el(
    "button",
    { class: "link", onclick: () => openSettings(app) },
    t("invite.rename"),
  );
  /** @type {HTMLElement} */
  const root = el(
    "div",
    { class: "card notice" },
    tiles("?".repeat(terms.length)),
    title,
    termList(terms),
    el("p", {}, t("lobby.pitch")),
    ...(needsAccount
      ? signUpFirst(id)
      : [
          el("div", { class: "actions" }, button),
          el("p", {}, playingAs, " ", !app.account.player?.account && rename),
        ]),
    status,
  );
  app.account.changed.on(drawPlayingAs, signal);
  drawPlayingAs();
  drawOwner();
  poll(RETRY_MS, signal, refresh);
  return root;
}

/**
 * Tells a guest that a rated offer needs an account. The link leads back here afterwards.
 * @param {string} id
 */
function signUpFirst(id) {
  const href = `${pathTo("account")}?next=${pathTo("invite", id)}`;
  const atHost = hostLogin(pathTo("invite", id));
  if (atHost) return [el("p", {}, t("invite.rated")), el("div", { class: "actions" }, atHost)];
  if (!serverHas("passwords")) return [el("p", {}, t("invite.rated.platform"))];
  return [
    el("p", {}, t("invite.rated")),
    el("div", { class: "actions" }, el("a", { class: "button primary", href }, t("account.enter"))),
  ];
}
