/** @import { Offer } from "../net/protocol.js" */
/** @import { Session } from "../session.js" */
import { el, fill, setAttribute, setText } from "../dom.js";
import { getOffer } from "../net/api.js";
import { refusedAs } from "../net/refusal.js";
import { complain } from "../parts/notices.js";
import { deadEnd, loading } from "../parts/placeholder.js";
import { seal } from "../parts/player.js";
import { openSettings } from "../parts/settings.js";
import { absolute, canShare, copyLink, shareLink } from "../parts/share.js";
import { termList } from "../parts/terms.js";
import { tiles } from "../parts/tiles.js";
import { invitePath, navigate } from "../router.js";
import { t } from "../text.js";
import { pause } from "../timer.js";

/** How often to ask again, for an offer that didn't load or an owner who is away. */
const RETRY_MS = 2_000;

/**
 * An offer's own page: a link to send for its owner, and a challenge for anyone else.
 * @param {Session} session
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function inviteScreen(session, id, signal) {
  const root = el("main", { class: "centred" }, loading());
  const gone = () => fill(root, deadEnd("offer"));

  async function load() {
    const offer = session.offers.find((own) => own.id === id) ?? (await fetchOffer(id, signal));
    if (!offer) gone();
    else if (offer.player.id === session.player?.id)
      fill(root, hostCard(session, offer, gone, signal));
    else fill(root, guestCard(session, offer, gone, signal));
  }

  // Which side of the offer we are on is only known after `welcome`.
  const greeted = new AbortController();
  signal.addEventListener("abort", () => greeted.abort());
  if (session.player) load();
  else {
    session.welcomed.on(() => {
      greeted.abort();
      load();
    }, greeted.signal);
  }
  return root;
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
      if (refusedAs(error, "not_found")) break;
      await pause(RETRY_MS, signal);
    }
  }
  return null;
}

/**
 * @param {Session} session
 * @param {Offer} offer
 * @param {() => void} gone
 * @param {AbortSignal} signal
 */
function hostCard(session, { id, terms }, gone, signal) {
  const path = invitePath(id);
  /** @type {HTMLInputElement} */
  const link = el("input", {
    type: "text",
    readonly: true,
    value: absolute(path),
    "aria-label": t("invite.link"),
    onfocus: () => link.select(),
  });
  const cancel = () => session.cancel(id).then(() => navigate("/", { replace: true }), complain);
  // An offer lapses if its owner stays away for long.
  session.welcomed.on(() => session.offers.some((own) => own.id === id) || gone(), signal);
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
 * @param {Session} session
 * @param {Offer} offer
 * @param {() => void} gone
 * @param {AbortSignal} signal
 */
function guestCard(session, { id, terms, player, away }, gone, signal) {
  const absence = away ? t("invite.absent", { name: player.name }) : "";
  const status = el("p", { role: "status" }, absence);
  const button = el("button", { class: "button primary", onclick: accept }, t("invite.accept"));
  const alias = el("span");
  let accepting = false;

  async function accept() {
    if (accepting) return;
    setAttribute(button, "aria-disabled", (accepting = true));
    while (!signal.aborted) {
      try {
        return await session.accept(id);
      } catch (error) {
        if (refusedAs(error, "offer_gone")) return gone();
        if (!refusedAs(error, "owner_away")) {
          complain(error);
          break;
        }
        status.className = "waiting";
        setText(status, t("invite.away", { name: player.name }));
        await pause(RETRY_MS, signal);
      }
    }
    setText(status, "");
    setAttribute(button, "aria-disabled", (accepting = false));
  }

  const drawAlias = () => setText(alias, t("invite.alias", { name: session.player?.name ?? "" }));
  session.changed.on(drawAlias, signal);
  drawAlias();

  return el(
    "div",
    { class: "card notice" },
    tiles("?".repeat(terms.length)),
    el(
      "h1",
      {},
      ...(player.account ? [seal(), " "] : []),
      t("invite.challenge", { name: player.name }),
    ),
    termList(terms),
    el("p", {}, t("lobby.pitch")),
    el("div", { class: "actions" }, button),
    status,
    el(
      "p",
      {},
      alias,
      " ",
      el("button", { class: "link", onclick: () => openSettings(session) }, t("invite.rename")),
    ),
  );
}
