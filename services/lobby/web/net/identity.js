// Who this device plays as. Every tab reads the same token, so they are all one player.

import { has } from "../features.js";
import { device } from "../storage.js";
import { t } from "../text.js";
import { postGuest, send } from "./api.js";
import { Refusal, refusedAs } from "./refusal.js";

/** The server's own default is in English. */
const defaultName = () => t("player.guest", { number: 1000 + Math.floor(Math.random() * 9000) });

/** A host platform hands its token over in the fragment, which no server's log sees. */
let platformToken = has("platform") && new URLSearchParams(location.hash.slice(1)).get("jwt");
if (platformToken) history.replaceState(null, "", location.pathname + location.search);

/** @returns {string | null} */
export function storedToken() {
  const stored = device.get("token");
  return typeof stored === "string" ? stored : null;
}

/**
 * While the server can't check a platform's token, one that it gave the same user still serves.
 * @param {string} jwt
 */
async function exchange(jwt) {
  try {
    keepToken((await send("POST", "/platform-tokens", null, { jwt })).token);
    device.set("subject", subjectOf(jwt));
  } catch (error) {
    const isSameUser = storedToken() && device.get("subject") === subjectOf(jwt);
    if (!isSameUser || !refusedAs(error, "unavailable", "rate_limited")) throw error;
  }
}

/**
 * @param {string} jwt
 * @returns {string} empty if it can't be read
 */
function subjectOf(jwt) {
  try {
    return JSON.parse(atob(jwt.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"))).sub;
  } catch {
    return "";
  }
}

/**
 * The token of whoever the platform sent, or the stored one, or a new guest's under the name last
 * chosen here. It is refused as `unauthorized` if only logging in can help.
 * @returns {Promise<string>}
 */
export async function obtainToken() {
  if (platformToken) {
    await exchange(platformToken);
    platformToken = null;
  }
  const stored = storedToken();
  if (stored) return stored;
  if (!has("guests")) throw new Refusal("unauthorized");
  const guest = await postGuest(device.get("name") ?? defaultName()).catch((error) => {
    if (refusedAs(error, "invalid_name")) return postGuest(defaultName());
    throw error;
  });
  // Another tab may have been quicker.
  if (!storedToken()) keepToken(guest.token);
  return device.get("token");
}

/** @param {string | null} token null forgets one that the server no longer takes */
export function keepToken(token) {
  device.set("token", token);
  if (!token) device.set("subject", null);
}

/** @param {string} name */
export async function renameGuest(name) {
  const { token, player } = await postGuest(name, await obtainToken());
  keepToken(token);
  device.set("name", player.name);
  return player;
}

/**
 * Plays as someone else from now on. A new page holds nothing of the player before.
 * @param {string | null} token
 * @param {string} path
 */
export function become(token, path) {
  keepToken(null);
  keepToken(token);
  location.assign(path);
}
