// The set phrases that two rivals can send each other.

/** @import { Message, Phrase, View } from "../../net/protocol.js" */
/** @import { Socket } from "../../net/socket.js" */
import { isKey, t } from "../../lib/i18n.js";
import { phrasesMuted } from "../../lib/preferences.js";
import { choice } from "../../ui/choice.js";
import { openDialog } from "../../ui/dialog.js";
import { el } from "../../ui/dom.js";
import { showError, toast } from "../../ui/notices.js";
import { nameOf } from "../../ui/player.js";

/** @type {Phrase[]} */
const PHRASES = [
  "hello",
  "good_luck",
  "so_close",
  "oops",
  "well_played",
  "good_game",
  "thanks",
  "goodbye",
];

/**
 * @param {Socket} socket
 * @param {string} match
 */
export function openPhrases(socket, match) {
  const dialog = openDialog();
  /** @param {Phrase} phrase */
  function say(phrase) {
    // The dialog closes at once, because the player's clock may be running.
    dialog.close();
    socket
      .attempt({ type: "say", match, phrase })
      .then(() => toast(t("phrases.sent", { phrase: t(`phrase.${phrase}`) })), showError);
  }
  dialog.show(
    t("phrases.title"),
    el(
      "div",
      { class: "phrases" },
      ...PHRASES.map((phrase) =>
        el("button", { class: "button", onclick: () => say(phrase) }, t(`phrase.${phrase}`)),
      ),
    ),
    choice(
      t("phrases.others"),
      [
        [false, t("phrases.shown")],
        [true, t("phrases.muted")],
      ],
      phrasesMuted.value,
      (value) => (phrasesMuted.value = value),
    ),
  );
}

/**
 * Shows the rival's phrase, unless it is from a later release than this page.
 * @param {View} view
 * @param {Extract<Message, { type: "said" }>} message
 */
export function showPhrase({ seats }, { seat, phrase }) {
  const key = `phrase.${phrase}`;
  if (isKey(key) && !phrasesMuted.value)
    toast(t("phrases.heard", { name: nameOf(seats[seat].player), phrase: t(key) }));
}
