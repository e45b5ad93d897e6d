/** @import { App } from "../../app/state.js" */
/** @import { Offer } from "../../net/protocol.js" */
import { t } from "../../lib/i18n.js";
import { pathTo, remember, remembered } from "../../lib/router.js";
import { poll } from "../../lib/timer.js";
import { OFFERS_PER_PAGE, getOffers } from "../../net/api.js";
import { hasErrorCode } from "../../net/request-error.js";
import { el, setAttribute, setText } from "../../ui/dom.js";
import { showError } from "../../ui/notices.js";
import { nameLink } from "../../ui/player.js";
import { termLabels, termList } from "../../ui/terms.js";
import { offerFilter } from "./offer-filter.js";
import { openOfferForm } from "./offer-form.js";
import { steadyList } from "../../ui/steady-list.js";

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
  let page = remembered("offerPage") ?? 1;
  let pages = page;
  /** This is the page and filter that the rows on screen belong to. */
  let listedQuery = "";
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
   * @param {HTMLElement} button
   */
  async function accept({ id }, button) {
    if (button.ariaBusy === "true") return;
    setAttribute(button, "aria-busy", true);
    try {
      await app.offers.accept(id, signal);
      closed.add(id);
    } catch (error) {
      if (hasErrorCode(error, "offer_gone")) closed.add(id);
      showError(error);
    }
    setAttribute(button, "aria-busy", false);
    draw();
  }

  /** @param {Offer} offer */
  const isOurs = (offer) => offer.player.id === app.account.player?.id;

  /**
   * @param {Offer & { isCancelling: boolean }} offer
   * @param {string} title
   */
  function action(offer, title) {
    const { id, terms, isCancelling } = offer;
    const text = t(
      !isOurs(offer) ? "offers.accept" : isCancelling ? "offers.cancelling" : "offers.cancel",
    );
    const attributes = {
      class: isOurs(offer) ? "button small" : "button small primary",
      "aria-label": `${text}: ${[title, ...termLabels(terms)].join(", ")}`,
    };
    // A guest can't accept a rated offer. Its own page says so, and leads them to sign up.
    if (terms.rated && !app.account.player?.account)
      return el("a", { ...attributes, href: pathTo("invite", id) }, text);
    const onclick = () =>
      isOurs(offer) ? app.offers.cancel(id).catch(showError) : accept(offer, button);
    /** @type {HTMLButtonElement} */
    const button = el("button", { ...attributes, "aria-busy": isCancelling, onclick }, text);
    return button;
  }

  /** @param {Offer & { isCancelling: boolean }} offer */
  function buildRow(offer) {
    const ours = isOurs(offer);
    const title = ours
      ? t(offer.to ? "offers.challenge" : offer.private ? "offers.invitation" : "offers.yours")
      : offer.player.name;
    const heading = ours
      ? el("a", { class: "name own", href: pathTo("invite", offer.id) }, title)
      : nameLink(offer.player);
    return el(
      "li",
      { class: "listed offer", "data-ours": ours },
      el("h3", {}, heading, ours && el("small", { class: "waiting" }, t("offers.waiting"))),
      termList(offer.terms),
      action(offer, title),
    );
  }

  const rows = steadyList(list, { buildRow, gapText: t("offers.gone"), goesFirst: isOurs });

  function draw() {
    // Until `welcome` arrives, we do not know which offers are the player's own.
    const known = app.account.player !== null && listed !== null;
    const own = app.offers.list;
    const others = known
      ? (listed ?? []).filter(({ id }) => !own.some((ours) => ours.id === id))
      : [];
    const offers = [...own, ...others].filter(({ id }) => !closed.has(id));
    const filtered = filter.query().length > 0;
    rows.show(
      offers.map((offer) => ({ ...offer, isCancelling: app.offers.cancelling.has(offer.id) })),
    );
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
    const query = `${page} ${filter.query()}`;
    if (listed && query !== listedQuery) rows.clear();
    [listed, listedQuery] = [answer.offers, query];
    for (const id of closed) if (!listed.some((offer) => offer.id === id)) closed.delete(id);
    pages = Math.max(1, Math.ceil(answer.total / OFFERS_PER_PAGE));
    if (page > pages) await goToPage(pages);
    else draw();
  }

  /** @param {number} wanted */
  async function goToPage(wanted) {
    page = Math.min(pages, Math.max(1, wanted));
    if (!signal.aborted) remember("offerPage", page);
    await load();
  }

  app.account.changed.on(draw, signal);
  app.offers.changed.on(draw, signal);
  app.offers.cancelled.on((id) => closed.add(id), signal);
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
