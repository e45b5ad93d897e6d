// What only a tournament's host can do.

/** @import { Tournament } from "../../net/http.js" */
/** @import { Player } from "../../net/protocol.js" */
/** @import { TournamentFeed } from "./feed.js" */
import { t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { attempt } from "../../net/api.js";
import { ownToken } from "../../net/identity.js";
import { confirmAction } from "../../ui/dialog.js";
import { el, setAttribute } from "../../ui/dom.js";
import { showError } from "../../ui/notices.js";
import { nameOf } from "../../ui/player.js";
import { canShare, copyLink, shareLink } from "../../ui/share.js";
import { invitation } from "./invitation.js";
import { follow } from "./when-loaded.js";

/**
 * @param {TournamentFeed} feed
 * @param {"start" | "cancel" | "remove"} action
 * @param {object} body
 * @param {AbortSignal} signal
 */
const manage = async (feed, action, body, signal) =>
  feed.refresh(await attempt(`/tournaments/${feed.id}/${action}`, ownToken(), body, signal));

/**
 * @param {TournamentFeed} feed
 * @param {Player} player
 */
export const askToRemove = (feed, player) =>
  confirmAction(
    {
      title: t("host.remove.title", { name: nameOf(player) }),
      question: t("host.remove.question"),
      no: t("host.keep"),
      yes: t("host.remove"),
    },
    (wanted) => manage(feed, "remove", { player: player.id }, wanted),
  );

/** @param {TournamentFeed} feed */
const askToCancel = (feed) =>
  confirmAction(
    {
      title: t("host.cancel.title"),
      question: t("host.cancel.question"),
      no: t("host.keep"),
      yes: t("host.cancel"),
    },
    (wanted) => manage(feed, "cancel", {}, wanted),
  );

/**
 * @param {TournamentFeed} feed
 * @param {Tournament} initial
 * @param {AbortSignal} signal
 */
export function hostCard(feed, initial, signal) {
  const path = pathTo("tournament", feed.id);
  const startButton = el("button", { class: "button primary", onclick: start }, t("host.start"));
  const tooFew = el("p", { class: "remark" }, t("host.tooFew"));
  const title = el("h2", { id: "host-title", tabindex: -1 }, t("host.title"));

  async function start() {
    if (startButton.ariaDisabled === "true" || startButton.ariaBusy === "true") return;
    setAttribute(startButton, "aria-busy", true);
    await manage(feed, "start", {}, signal).then(
      () => title.focus({ preventScroll: true }),
      showError,
    );
    setAttribute(startButton, "aria-busy", false);
  }

  follow(
    feed,
    ({ tournament: { phase, players } }) => {
      startButton.hidden = phase !== "waiting";
      setAttribute(startButton, "aria-disabled", players < 2);
      tooFew.hidden = startButton.hidden || players >= 2;
    },
    signal,
  );

  return el(
    "section",
    { class: "card panel", "aria-labelledby": title.id },
    title,
    invitation(initial),
    el(
      "div",
      { class: "actions" },
      canShare() &&
        el(
          "button",
          { class: "button", onclick: () => shareLink(path, t("host.message")) },
          t("share.share"),
        ),
      el("button", { class: "button", onclick: () => copyLink(path) }, t("share.copy")),
    ),
    startButton,
    tooFew,
    el("button", { class: "link", onclick: () => askToCancel(feed) }, t("host.cancel")),
  );
}
