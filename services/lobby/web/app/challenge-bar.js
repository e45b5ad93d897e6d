/** @import { App } from "./state.js" */
import { t } from "../lib/i18n.js";
import { currentRoute } from "../lib/router.js";
import { hasErrorCode } from "../net/request-error.js";
import { busyButton } from "../ui/busy-button.js";
import { el, setChildren } from "../ui/dom.js";
import { accountBadge } from "../ui/player.js";
import { ignoreTaps } from "../ui/tap-guard.js";
import { termLabels } from "../ui/terms.js";

/**
 * Builds the bar that shows the oldest challenge to the player. It waits while they are in a match,
 * whose boards it would move.
 * @param {App} app
 * @param {AbortSignal} signal
 */
export function challengeBar(app, signal) {
  const root = el("div", { class: "challenge" });
  let shownId = "";

  function draw() {
    const isBusy = app.matches.live || currentRoute().name === "projector";
    const offer = isBusy ? undefined : app.challenges.list[0];
    if ((offer?.id ?? "") === shownId) return;
    shownId = offer?.id ?? "";
    if (!offer) return setChildren(root);
    const { id, player, terms } = offer;
    const accept = () =>
      app.offers.accept(id, signal).catch((error) => {
        if (hasErrorCode(error, "offer_gone")) app.challenges.remove(id);
        throw error;
      });
    if (root.isConnected) ignoreTaps(root);
    setChildren(
      root,
      el(
        "p",
        {},
        el(
          "b",
          {},
          !!player.account && accountBadge(),
          " ",
          t("challenge.from", { name: player.name }),
        ),
        el("small", {}, termLabels(terms).join(" · ")),
      ),
      busyButton({ class: "button small" }, t("challenge.decline"), () =>
        app.challenges.decline(id),
      ),
      busyButton({ class: "button small primary" }, t("challenge.accept"), accept),
    );
  }

  for (const part of [app.challenges, app.matches]) part.changed.on(draw, signal);
  draw();
  return root;
}
