/** @import { Offer } from "../net/protocol.js" */
/** @import { Session } from "../session.js" */
import { el, setAttribute, setText, steadyRows } from "../dom.js";
import { OFFERS_PER_PAGE, getOffers } from "../net/api.js";
import { refusedAs } from "../net/refusal.js";
import { complain } from "../parts/notices.js";
import { nameLink } from "../parts/player.js";
import { termList, termWords } from "../parts/terms.js";
import { invitePath } from "../router.js";
import { t } from "../text.js";
import { poll } from "../timer.js";
import { offerFilter } from "./offer-filter.js";
import { openOfferForm } from "./offer-form.js";

/** The server's list is up to a second old, so asking much more often would show nothing new. */
const POLL_MS = 1_500;

/**
 * The open offers: the player's own first, then a page of everyone else's.
 * @param {Session} session
 * @param {AbortSignal} signal
 */
export function offerList(session, signal) {
  /** @type {Offer[] | null} null until the first answer */
  let listed = null;
  let page = 1;
  let pages = 1;
  /** Counts requests, so that an answer for an earlier page or filter is dropped. */
  let asked = 0;
  /** @type {Set<string>} known to be closed, though a cached list may still hold them */
  const closed = new Set();

  /** @type {(label: string, step: number) => HTMLButtonElement} */
  const pageButton = (label, step) =>
    el("button", { class: "button small", onclick: () => turnTo(page + step) }, label);
  const list = el("ul", { class: "offers" });
  const emptyText = el("p");
  const filter = offerFilter(() => turnTo(1));
  const clear = el("button", { class: "link", onclick: filter.clear }, t("filter.clear"));
  const practise = el(
    "button",
    { class: "link", onclick: () => openOfferForm(session, "practice") },
    t("offers.practise"),
  );
  const empty = el("div", { class: "empty" }, emptyText, clear, practise);
  const position = el("span");
  const [back, forward] = [pageButton(t("offers.previous"), -1), pageButton(t("offers.next"), 1)];
  const pager = el("div", { class: "pager" }, back, position, forward);

  /**
   * @param {Offer} offer
   * @param {"accept" | "cancel"} action
   * @param {HTMLElement} button
   */
  async function act({ id }, action, button) {
    setAttribute(button, "aria-disabled", true);
    try {
      await session[action](id);
      closed.add(id);
    } catch (error) {
      if (refusedAs(error, "offer_gone")) closed.add(id);
      complain(error);
    }
    setAttribute(button, "aria-disabled", false);
    draw();
  }

  /** @param {Offer} offer */
  function row(offer) {
    const ours = offer.player.id === session.player?.id;
    const action = ours ? "cancel" : "accept";
    const title = ours
      ? t(offer.private ? "offers.invitation" : "offers.yours")
      : offer.player.name;
    /** @type {HTMLButtonElement} */
    const button = el(
      "button",
      {
        class: ours ? "button small" : "button small primary",
        "aria-label": `${t(`offers.${action}`)}: ${[title, ...termWords(offer.terms)].join(", ")}`,
        onclick: () => act(offer, action, button),
      },
      t(`offers.${action}`),
    );
    const heading = ours ? el("a", { href: invitePath(offer.id) }, title) : nameLink(offer.player);
    return el(
      "li",
      { class: "offer", "data-ours": ours },
      el("h3", {}, heading, ours && el("small", { class: "waiting" }, t("offers.waiting"))),
      termList(offer.terms),
      button,
    );
  }

  const drawRows = steadyRows((/** @type {Offer} */ offer) => {
    const node = row(offer);
    list[offer.player.id === session.player?.id ? "prepend" : "append"](node);
    return node;
  });

  function draw() {
    // Until `welcome`, our own offers can't be told from others'.
    const known = session.player !== null && listed !== null;
    const open = [...session.offers, ...(known ? (listed ?? []) : [])];
    const offers = open.filter(({ id }) => !closed.has(id));
    const filtered = filter.query().length > 0;
    drawRows(offers);
    empty.hidden = offers.some(({ player }) => player.id !== session.player?.id);
    const none = filtered
      ? "offers.filteredOut"
      : offers.length
        ? "offers.noOthers"
        : "offers.none";
    setText(emptyText, t(known ? none : "offers.loading"));
    clear.hidden = !known || !filtered;
    practise.hidden = !known || filtered;
    pager.hidden = pages === 1;
    back.disabled = page === 1;
    forward.disabled = page === pages;
    setText(position, t("offers.page", { page, pages }));
  }

  async function load() {
    const request = ++asked;
    // On failure the last list stays up, and the header's banner tells of the outage.
    const answer = await getOffers(page, filter.query()).catch(() => null);
    if (!answer || request !== asked) return;
    listed = answer.offers;
    for (const id of closed) if (!listed.some((offer) => offer.id === id)) closed.delete(id);
    pages = Math.max(1, Math.ceil(answer.total / OFFERS_PER_PAGE));
    if (page > pages) await turnTo(pages);
    else draw();
  }

  /** @param {number} wanted */
  async function turnTo(wanted) {
    page = Math.min(pages, Math.max(1, wanted));
    await load();
  }

  session.changed.on(() => {
    for (const { id } of session.offers) closed.delete(id);
    draw();
  }, signal);
  poll(POLL_MS, signal, load);
  draw();

  return el(
    "section",
    { class: "card listing offer-list", "aria-labelledby": "offers-title" },
    el(
      "div",
      { class: "listing-head" },
      el("h2", { id: "offers-title" }, t("offers.title")),
      filter.toggle,
    ),
    filter.panel,
    list,
    empty,
    pager,
  );
}
