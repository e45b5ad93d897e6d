// Keeps the token that identifies this device's player. All tabs share it.
//
// A page acts as one player for as long as it lives, with the token that it holds in memory. When
// the device's player changes, every tab loads again, so that nothing of the earlier one remains.

import { serverHas } from "../lib/config.js";
import { Emitter } from "../lib/emitter.js";
import { t } from "../lib/i18n.js";
import { deviceStorage, onDeviceChange, tabStorage } from "../lib/storage.js";
import { postGuest, send } from "./api.js";
import { RequestError, hasErrorCode } from "./request-error.js";

/** The keys under which the device and the tab store things about their player. */
const DEVICE_KEYS = ["name", "subject", "live", "played", "daily", "lists", "lobby-list"];
const TAB_KEYS = ["scratchpad", "recovery-code", "tournament"];

/** This is longer than a request may take, and ends the wait if the tab that made it has closed. */
const REPLACEMENT_MS = 12_000;

/** The client picks the default name, because the server's default is always in English. */
const defaultName = () => t("player.guest", { number: 1000 + Math.floor(Math.random() * 9000) });

/**
 * A host platform passes its token in the URL's fragment, which is never sent to a server or
 * logged. The tab keeps it until it is accepted, or a reload would show the device's earlier player.
 */
const tokenInAddress = () =>
  serverHas("platform") && new URLSearchParams(location.hash.slice(1)).get("jwt");
if (tokenInAddress()) {
  tabStorage.set("platform-token", tokenInAddress());
  history.replaceState(history.state, "", location.pathname + location.search);
}
// A new fragment does not load a page again by itself.
addEventListener("hashchange", () => tokenInAddress() && location.reload());

/** @returns {string | null} the platform's token, until the server has accepted it */
export const platformToken = () => tabStorage.get("platform-token");

/** @returns {string | null} */
function storedToken() {
  const stored = deviceStorage.get("token");
  return typeof stored === "string" ? stored : null;
}

/** @type {string | null} */
let token = null;
let isLeaving = false;
if (!platformToken()) useToken(storedToken());

/**
 * Makes this the page's token. If the tab last belonged to another player, it forgets what it held
 * of them. The change may have happened while the tab showed another site.
 * @param {string | null} next
 */
function useToken(next) {
  const [earlier, { id = "" }] = [tabStorage.get("player"), claimsOf(next)];
  if (earlier !== null && earlier !== id) for (const key of TAB_KEYS) tabStorage.set(key, null);
  tabStorage.set("player", id);
  token = next;
}

/** Returns the token of the player whom this page shows. */
export const ownToken = () => token;

/**
 * Fires when another tab has given this page its first token, or has renamed or registered its player.
 * @type {Emitter<void>}
 */
export const changedElsewhere = new Emitter();

/**
 * Reads one of our tokens or a platform's, without checking it.
 * @param {string | null} signed
 * @returns {{ id?: string, name?: string, account?: boolean, sub?: string }}
 */
function claimsOf(signed) {
  try {
    const claims = signed?.split(".")[1] ?? "";
    return JSON.parse(atob(claims.replaceAll("-", "+").replaceAll("_", "/"))) ?? {};
  } catch {
    return {};
  }
}

/** Returns the device's token if it is a guest's. */
export const storedGuestToken = () => (claimsOf(storedToken()).account ? null : storedToken());

/**
 * Returns the token of a guest who chose a name, played a daily code, or followed or blocked somebody.
 * A login sends it, so that those go to the account, and the name is deleted with it.
 */
export const formerGuest = () =>
  ["name", "daily", "lists"].some((key) => deviceStorage.get(key)) ? storedGuestToken() : null;

/**
 * Stores the device's token. If it is another player's, the device forgets the earlier one.
 * @param {string | null} next
 */
function storeToken(next) {
  if (storedToken() && claimsOf(next).id !== claimsOf(storedToken()).id)
    for (const key of DEVICE_KEYS) deviceStorage.set(key, null);
  useToken(next);
  deviceStorage.set("token", next);
}

/**
 * Makes this the device's player, and loads a new page.
 * @param {string | null} next null for a new guest
 * @param {string} path
 */
export function switchPlayer(next, path) {
  isLeaving = true;
  tabStorage.set("platform-token", null);
  storeToken(next);
  // The form that led here is of no use to the new player, so Back skips it.
  location.replace(path);
}

/**
 * Call this once the server has revoked this page's token. If another player has taken over the
 * device in the meantime, they stay.
 * @param {string} path
 */
export const forgetPlayer = (path) =>
  switchPlayer(claimsOf(storedToken()).id === claimsOf(token).id ? null : storedToken(), path);

/** Adopts the device's token, and loads the page again if that is another player's. */
function followDevice() {
  if (isLeaving || platformToken()) return;
  const [ours, stored] = [claimsOf(token), claimsOf(storedToken())];
  if (token && ours.id !== stored.id) {
    isLeaving = true;
    tabStorage.set("signed-out", !stored.account);
    return location.reload();
  }
  useToken(storedToken());
  if (ours.name !== stored.name || ours.account !== stored.account) changedElsewhere.emit();
}
onDeviceChange("token", followDevice);
// A page that the browser has frozen or kept for Back hears of no change meanwhile.
document.addEventListener("visibilitychange", followDevice);
addEventListener("pageshow", ({ persisted }) => persisted && isLeaving && location.reload());

/**
 * Exchanges a platform's token for ours. If the server cannot check it now, a stored token for the
 * same user is used instead.
 * @param {string} jwt
 */
async function exchange(jwt) {
  const { sub = "" } = claimsOf(jwt);
  try {
    const login = { jwt, even_if_banned: true, guest_token: formerGuest() };
    storeToken((await send("POST", "/platform-tokens", null, login)).token);
    deviceStorage.set("subject", sub);
  } catch (error) {
    const isSameUser = storedToken() && deviceStorage.get("subject") === sub;
    if (!isSameUser || !hasErrorCode(error, "unavailable", "rate_limited")) throw error;
    useToken(storedToken());
  }
  tabStorage.set("platform-token", null);
}

/**
 * Returns the token to connect with: that of the platform's user, the stored one, or a new guest's.
 * Rejects with `unauthorized` if the player must log in.
 * @returns {Promise<string>}
 */
export async function obtainToken() {
  const jwt = platformToken();
  if (jwt) await exchange(jwt);
  followDevice();
  if (isLeaving) throw new RequestError("offline");
  if (token) return token;
  if (!serverHas("guests")) throw new RequestError("unauthorized");
  const guest = await postGuest(deviceStorage.get("name") ?? defaultName()).catch((error) => {
    if (hasErrorCode(error, "invalid_name", "offensive_name")) return postGuest(defaultName());
    throw error;
  });
  // Another tab may have stored a token in the meantime.
  const first = storedToken() ?? guest.token;
  storeToken(first);
  return first;
}

/**
 * Replaces a token with the server's renewal of it, unless the device has another by now.
 * @param {string} old
 * @param {string} renewed
 */
export function renewToken(old, renewed) {
  if (storedToken() === old) storeToken(renewed);
}

/**
 * Handles a token that a socket has refused. It is a guest's only proof of who they are, and the
 * server may just be taking no guests for now, so it is dropped only if the API refuses it too.
 * @param {string} refused
 * @returns {Promise<boolean>} true if the token is known to be valid, and so guests are the cause
 */
export async function checkRefusedToken(refused) {
  const error = await send("GET", "/me", refused).then(
    () => null,
    (error) => error,
  );
  const isBeingReplaced = Math.abs(Date.now() - deviceStorage.get("replacing")) < REPLACEMENT_MS;
  if (hasErrorCode(error, "unauthorized") && storedToken() === refused && !isBeingReplaced) {
    tabStorage.set("signed-out", true);
    isLeaving = true;
    storeToken(null);
    location.reload();
  }
  return (!error || hasErrorCode(error, "no_database")) && !claimsOf(refused).account;
}

/**
 * Stores a new token of this page's player, unless the device has changed to another player.
 * @param {string} next
 */
function replaceOwnToken(next) {
  followDevice();
  if (!isLeaving) storeToken(next);
}

/**
 * Runs a request that revokes this page's token and returns a new one. The other tabs see the
 * revocation first, and must not take it for a logout.
 * @param {() => Promise<{ token: string }>} request
 */
export async function rotateToken(request) {
  deviceStorage.set("replacing", Date.now());
  try {
    replaceOwnToken((await request()).token);
  } finally {
    deviceStorage.set("replacing", null);
  }
}

/** @param {string} name */
export async function renameGuest(name) {
  const renamed = await postGuest(name, await obtainToken());
  replaceOwnToken(renamed.token);
  if (!isLeaving) deviceStorage.set("name", renamed.player.name);
  return renamed.player;
}
