/** @import { App } from "../../app/state.js" */
/** @import { Level, Player } from "../../net/protocol.js" */
import { t } from "../../lib/i18n.js";
import { navigate, pathTo } from "../../lib/router.js";
import { deviceStorage } from "../../lib/storage.js";
import { choice } from "../../ui/choice.js";
import { openDialog } from "../../ui/dialog.js";
import { el, setAttribute } from "../../ui/dom.js";
import { errorMessage } from "../../ui/notices.js";
import { LEVELS } from "../../ui/player.js";
import { lastTerms, termsFields } from "../terms/fields.js";
import { ratedChoice, withRatedChoice } from "../terms/rated-choice.js";

/**
 * Asks for terms and posts an offer, makes an invitation or a challenge, or starts a match against a bot.
 * @param {App} app
 * @param {"offer" | "invite" | "practice" | "challenge"} purpose
 * @param {Player} [rival] who is challenged
 */
export function openOfferForm(app, purpose, rival) {
  const dialog = openDialog();
  const terms = lastTerms();
  /** @type {Level} */
  let level = LEVELS.find((known) => known === deviceStorage.get("level")) ?? "easy";
  const mayBeRated =
    purpose !== "practice" && !!app.account.player?.account && (!rival || !!rival.account);
  const problem = el("p", { class: "problem", role: "alert" });
  const send = el("button", { class: "button primary" }, t(`form.${purpose}`));

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    if (send.ariaBusy === "true") return;
    deviceStorage.set("terms", terms);
    deviceStorage.set("level", level);
    setAttribute(send, "aria-busy", true);
    try {
      if (purpose === "practice") {
        await app.queue.practice({ ...terms }, level, dialog.signal);
      } else {
        const isPrivate = purpose !== "offer";
        const offered = mayBeRated ? withRatedChoice(app, terms) : { ...terms };
        const id = await app.offers.create(
          { terms: offered, private: isPrivate, to: rival?.id },
          dialog.signal,
        );
        if (isPrivate && !dialog.signal.aborted) navigate(pathTo("invite", id));
      }
      dialog.close();
    } catch (error) {
      problem.textContent = errorMessage(error);
      setAttribute(send, "aria-busy", false);
    }
  }

  dialog.show(
    t(`lobby.${purpose}`, { name: rival?.name ?? "" }),
    el(
      "form",
      { class: "terms-form", onsubmit: submit },
      purpose === "practice" &&
        choice(
          t("form.level"),
          LEVELS.map((value) => [value, t(`level.${value}`)]),
          level,
          (value) => (level = value),
        ),
      ...termsFields(terms),
      mayBeRated && ratedChoice(t("form.stakes")),
      problem,
      send,
    ),
  );
}
