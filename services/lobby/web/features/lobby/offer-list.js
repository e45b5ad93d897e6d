/** @import { App } from "../../app/state.js" */
/** @import { Offer } from "../../net/protocol.js" */
import { t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { poll } from "../../lib/timer.js";
import { OFFERS_PER_PAGE, getOffers } from "../../net/api.js";
import { hasErrorCode } from "../../net/request-error.js";
import { el, keyedList, setAttribute, setText } from "../../ui/dom.js";
import { showError } from "../../ui/notices.js";
import { nameLink } from "../../ui/player.js";
import { termLabels, termList } from "../../ui/terms.js";
import { offerFilter } from "./offer-filter.js";
import { openOfferForm } from "./offer-form.js";

/** The server's list is up to a second old, so asking much more often would show nothing new. */
const POLL_MS = 1_500;

/**
 * Builds the list of open offers: the player's own first, then one page of everyone else's.
 * @param {App} app
 * @param {AbortSignal} signal
 */
export function offerList(app, signal) {
  /**
   * This is null until the first response arrives.
   * @type {Offer[] | null}
   */
  let listed = null;
  let page = 1;
  let pages = 1;
  /** Counts requests, so that an answer for an earlier page or filter is dropped. */
  let requestCount = 0;
  /**
   * These offers are known to be closed, although the server's cached list may still have them.
   * @type {Set<string>}
   */
  const closed = new Set();

  /** @type {(label: string, step: number) => HTMLButtonElement} */
  const pageButton = (label, step) =>
    el("button", { class: "button small", onclick: () => goToPage(page + step) }, label);
  const list = el("ul", { class: "offers" });
  const emptyText = el("p");
  const filter = offerFilter(() => goToPage(1));
  const clear = el("button", { class: "link", onclick: filter.clear }, t("filter.clear"));
  const practise = el(
    "button",
    { class: "link", onclick: () => openOfferForm(app, "practice") },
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
  async function runAction({ id }, action, button) {
    setAttribute(button, "aria-disabled", true);
    try {
      await app.offers[action](id);
      closed.add(id);
    } catch (error) {
      if (hasErrorCode(error, "offer_gone")) closed.add(id);
      showError(error);
    }
    setAttribute(button, "aria-disabled", false);
    draw();
  }

  /** @param {Offer} offer */
  function row(offer) {
    const ours = offer.player.id === app.account.player?.id;
    const action = ours ? "cancel" : "accept";
    const title = ours
      ? t(offer.private ? "offers.invitation" : "offers.yours")
      : offer.player.name;
    /** @type {HTMLButtonElement} */
    const button = el(
      "button",
      {
        class: ours ? "button small" : "button small primary",
        "aria-label": `${t(`offers.${action}`)}: ${[title, ...termLabels(offer.terms)].join(", ")}`,
        onclick: () => runAction(offer, action, button),
      },
      t(`offers.${action}`),
    );
    const heading = ours
      ? el("a", { href: pathTo("invite", offer.id) }, title)
      : nameLink(offer.player);
    return el(
      "li",
      { class: "offer", "data-ours": ours },
      el("h3", {}, heading, ours && el("small", { class: "waiting" }, t("offers.waiting"))),
      termList(offer.terms),
      button,
    );
  }

  const drawRows = keyedList((/** @type {Offer} */ offer) => {
    const node = row(offer);
    list[offer.player.id === app.account.player?.id ? "prepend" : "append"](node);
    return node;
  });

  function draw() {
    // Until `welcome` arrives, we do not know which offers are the player's own.
    const known = app.account.player !== null && listed !== null;
    const open = [...app.offers.list, ...(known ? (listed ?? []) : [])];
    const offers = open.filter(({ id }) => !closed.has(id));
    const filtered = filter.query().length > 0;
    drawRows(offers);
    empty.hidden = offers.some(({ player }) => player.id !== app.account.player?.id);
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
    const request = ++requestCount;
    // If the request fails, the last list stays on screen. The header's banner reports the outage.
    const answer = await getOffers(page, filter.query()).catch(() => null);
    if (!answer || request !== requestCount) return;
    listed = answer.offers;
    for (const id of closed) if (!listed.some((offer) => offer.id === id)) closed.delete(id);
    pages = Math.max(1, Math.ceil(answer.total / OFFERS_PER_PAGE));
    if (page > pages) await goToPage(pages);
    else draw();
  }

  /** @param {number} wanted */
  async function goToPage(wanted) {
    page = Math.min(pages, Math.max(1, wanted));
    await load();
  }

  app.account.changed.on(draw, signal);
  app.offers.changed.on(() => {
    for (const { id } of app.offers.list) closed.delete(id);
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
