/** @import { Credentials, Crowd, Entry, Listing, Offer, Row, Stance, Verdict } from "./protocol.js" */
import { Refusal } from "./refusal.js";

/** Long enough for a poor signal, and short enough that a lost request doesn't stall a poll. */
const REQUEST_TIMEOUT_MS = 10_000;

export const OFFERS_PER_PAGE = 100;

/**
 * @param {string} path
 * @param {RequestInit} [init]
 */
export async function request(path, init) {
  const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  const response = await fetch(`/api/v1${path}`, { ...init, signal }).catch(() => null);
  if (!response) throw new Refusal("offline");
  const body = await response.json().catch(() => null);
  if (response.status === 204 || (response.ok && body)) return body;
  throw new Refusal(response.status === 404 ? "not_found" : (body?.code ?? "unavailable"));
}

/**
 * @param {"GET" | "POST" | "PUT"} method
 * @param {string} path
 * @param {string | null} token
 * @param {object} [body]
 */
export function send(method, path, token, body) {
  const headers = new Headers({ "content-type": "application/json" });
  if (token) headers.set("authorization", `Bearer ${token}`);
  return request(path, { method, headers, body: body && JSON.stringify(body) });
}

/**
 * Makes a guest, or with a token renames that guest.
 * @param {string} name
 * @param {string | null} [token]
 * @returns {Promise<Credentials>}
 */
export const postGuest = (name, token = null) => send("POST", "/guests", token, { name });

/**
 * @param {number} page from 1
 * @param {string[]} filters parts of the query, such as `length=4`
 * @returns {Promise<{ offers: Offer[], total: number }>}
 */
export const getOffers = (page, filters) =>
  request(`/offers?${[`page=${page}`, ...filters].join("&")}`);

/** @returns {Promise<Crowd>} */
export const getCrowd = () => request("/lobby");

/** @returns {Promise<{ matches: Listing[], total: number }>} */
export const getLiveMatches = () => request("/matches");

/**
 * @param {string} match
 * @returns {Promise<{ seats: Stance[], next: string | null }>}
 */
export const getRematch = (match) => request(`/matches/${match}/rematch`);

/**
 * @param {string} match
 * @returns {Promise<{ seats: { rows: Verdict[] }[] }>}
 */
export const getReview = (match) => request(`/matches/${match}/review`);

/**
 * @param {string} match
 * @param {number} from
 * @returns {Promise<{ entries: Entry[], next: number | null }>}
 */
export const getTimeline = (match, from) => request(`/matches/${match}/timeline?from=${from}`);

/**
 * @param {string} id
 * @returns {Promise<Offer>}
 */
export const getOffer = (id) => request(`/offers/${id}`);

/**
 * @param {string} match
 * @param {number} seat
 * @param {number} from
 * @returns {Promise<{ rows: Row[], next: number | null }>}
 */
export const getRows = (match, seat, from) =>
  request(`/matches/${match}/rows?seat=${seat}&from=${from}`);
