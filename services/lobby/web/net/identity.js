// Keeps the token that identifies this device's player. All tabs share it.

import { serverHas } from "../lib/config.js";
import { t } from "../lib/i18n.js";
import { deviceStorage } from "../lib/storage.js";
import { postGuest, send } from "./api.js";
import { RequestError, hasErrorCode } from "./request-error.js";

/** The client picks the default name, because the server's default is always in English. */
const defaultName = () => t("player.guest", { number: 1000 + Math.floor(Math.random() * 9000) });

/**
 * A host platform passes its token in the URL's fragment, which is never sent to a server or
 * logged.
 */
let platformToken = serverHas("platform") && new URLSearchParams(location.hash.slice(1)).get("jwt");
if (platformToken) history.replaceState(null, "", location.pathname + location.search);

/** @returns {string | null} */
export function storedToken() {
  const stored = deviceStorage.get("token");
  return typeof stored === "string" ? stored : null;
}

/**
 * Exchanges a platform's token for ours. If the server cannot check it now, a stored token for the
 * same user is used instead.
 * @param {string} jwt
 */
async function exchange(jwt) {
  try {
    storeToken((await send("POST", "/platform-tokens", null, { jwt })).token);
    deviceStorage.set("subject", subjectOf(jwt));
  } catch (error) {
    const isSameUser = storedToken() && deviceStorage.get("subject") === subjectOf(jwt);
    if (!isSameUser || !hasErrorCode(error, "unavailable", "rate_limited")) throw error;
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
 * Returns the token to connect with: that of the platform's user, the stored one, or a new guest's.
 * Rejects with `unauthorized` if the player must log in.
 * @returns {Promise<string>}
 */
export async function obtainToken() {
  if (platformToken) {
    await exchange(platformToken);
    platformToken = null;
  }
  const stored = storedToken();
  if (stored) return stored;
  if (!serverHas("guests")) throw new RequestError("unauthorized");
  const guest = await postGuest(deviceStorage.get("name") ?? defaultName()).catch((error) => {
    if (hasErrorCode(error, "invalid_name")) return postGuest(defaultName());
    throw error;
  });
  // Another tab may have stored a token in the meantime.
  if (!storedToken()) storeToken(guest.token);
  return deviceStorage.get("token");
}

/** @param {string | null} token null removes the stored token */
export function storeToken(token) {
  deviceStorage.set("token", token);
  if (!token) deviceStorage.set("subject", null);
}

/** @param {string} name */
export async function renameGuest(name) {
  const { token, player } = await postGuest(name, await obtainToken());
  storeToken(token);
  deviceStorage.set("name", player.name);
  return player;
}

/**
 * Switches to another player. It loads a new page, so that no state of the previous player remains.
 * @param {string | null} token
 * @param {string} path
 */
export function switchPlayer(token, path) {
  storeToken(null);
  storeToken(token);
  location.assign(path);
}
