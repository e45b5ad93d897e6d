/** @import { Player } from "../../net/protocol.js" */
import { t } from "../../lib/i18n.js";
import { deviceStorage } from "../../lib/storage.js";
import { setListed } from "../../net/friends.js";
import { busyButton } from "../../ui/busy-button.js";
import { setAttribute, setText } from "../../ui/dom.js";

/**
 * Builds a button that adds a player to the follows or the blocks, or takes them off.
 * @param {"follows" | "blocks"} list
 * @param {Player} player
 * @param {boolean} isListed
 * @param {{ style?: string, changed?: () => unknown }} [options] `style` is the button's class
 */
export function listToggle(list, player, isListed, { style = "button small", changed } = {}) {
  const button = busyButton({ class: style }, "", async () => {
    await setListed(list, player.id, !isListed);
    isListed = !isListed;
    deviceStorage.set("lists", true);
    // The lobby opens on the friends of a player who has not chosen another list.
    if (list === "follows" && !deviceStorage.get("lobby-list"))
      deviceStorage.set("lobby-list", "friends");
    draw();
    await changed?.();
  });
  function draw() {
    const label = t(`${list}.${isListed ? "remove" : "add"}`);
    setText(button, label);
    setAttribute(button, "aria-label", `${label}: ${player.name}`);
  }
  draw();
  return button;
}
