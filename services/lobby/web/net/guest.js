// Who this device plays as. Every tab reads the same token, so they are all one player.

import { device } from "../storage.js";
import { t } from "../text.js";
import { postGuest } from "./api.js";
import { refusedAs } from "./refusal.js";

/** The server's own default is in English. */
const defaultName = () => t("player.guest", { number: 1000 + Math.floor(Math.random() * 9000) });

/**
 * The stored token, or a new guest's, under the name last chosen here.
 * @returns {Promise<string>}
 */
export async function obtainToken() {
  const stored = device.get("token");
  if (typeof stored === "string") return stored;
  const guest = await postGuest(device.get("name") ?? defaultName()).catch((error) => {
    if (refusedAs(error, "invalid_name")) return postGuest(defaultName());
    throw error;
  });
  // Another tab may have been quicker.
  if (typeof device.get("token") !== "string") keepToken(guest.token);
  return device.get("token");
}

/** @param {string | null} token null forgets one that the server no longer takes */
export const keepToken = (token) => device.set("token", token);

/** @param {string} name */
export async function renameGuest(name) {
  const { token, player } = await postGuest(name, await obtainToken());
  keepToken(token);
  device.set("name", player.name);
  return player;
}
