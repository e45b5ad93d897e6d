/** @import { App } from "../../app/state.js" */
/** @import { Friend } from "../../net/http.js" */
import { t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { poll } from "../../lib/timer.js";
import { getFollows } from "../../net/friends.js";
import { el, setText } from "../../ui/dom.js";
import { errorMessage } from "../../ui/notices.js";
import { nameLink } from "../../ui/player.js";
import { steadyList } from "../../ui/steady-list.js";
import { openOfferForm } from "../lobby/offer-form.js";

const POLL_MS = 5_000;

/**
 * @param {App} app
 * @param {Friend} friend
 */
function row(app, { player, status, match }) {
  const label = t(match ? "live.watch" : "friends.challenge");
  const attributes = { class: "button small", "aria-label": `${label}: ${player.name}` };
  return el(
    "li",
    { class: "listed friend" },
    el("div", {}, el("h3", {}, nameLink(player)), el("small", {}, t(`status.${status}`))),
    match
      ? el("a", { ...attributes, href: pathTo("match", match) }, label)
      : el(
          "button",
          { ...attributes, onclick: () => openOfferForm(app, "challenge", player) },
          label,
        ),
  );
}

/**
 * Builds the lobby's list of the followed players who are online or playing.
 * @param {App} app
 * @param {AbortSignal} signal
 */
export function onlineList(app, signal) {
  const list = el("ul");
  const empty = el("p", { class: "empty" }, t("net.loading"));
  const rows = steadyList(list, {
    buildRow: (/** @type {Friend & { id: string }} */ friend) => row(app, friend),
    gapText: t("status.offline"),
  });

  async function load() {
    if (!app.account.player) return;
    try {
      const { players } = await getFollows();
      const here = players.filter(({ status }) => status !== "offline");
      rows.show(here.map((friend) => ({ ...friend, id: friend.player.id })));
      setText(empty, t(players.length ? "friends.away" : "friends.none"));
      empty.hidden = here.length > 0;
    } catch (error) {
      // Any earlier list stays on screen.
      setText(empty, errorMessage(error));
    }
  }

  app.welcomed.on(load, signal);
  poll(POLL_MS, signal, load);
  return el(
    "section",
    { class: "card listing", "aria-labelledby": "friends-title" },
    el(
      "div",
      { class: "listing-head" },
      el("h2", { id: "friends-title" }, t("friends.title")),
      el("a", { class: "link", href: pathTo("friends") }, t("friends.manage")),
    ),
    list,
    empty,
  );
}
