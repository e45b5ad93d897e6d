/** @import { Activity, Credentials, LiveMatches, OfferPage, Rematch, Review, RowPage, Timeline } from "./http.js" */
/** @import { Offer } from "./protocol.js" */
import { BASE_PATH } from "../lib/config.js";
import { timeoutSignal } from "../lib/timer.js";
import { RequestError, hasErrorCode } from "./request-error.js";

/**
 * This is long enough for a poor connection, and short enough that a lost request does not stall a
 * poll.
 */
const REQUEST_TIMEOUT_MS = 10_000;

export const OFFERS_PER_PAGE = 100;

/**
 * @param {string} path
 * @param {RequestInit} [init]
 */
export async function request(path, init) {
  const signal = timeoutSignal(REQUEST_TIMEOUT_MS);
  const response = await fetch(`${BASE_PATH}/api/v1${path}`, { ...init, signal }).catch(() => null);
  if (!response) throw new RequestError("offline");
  const body = await response.json().catch(() => null);
  if (response.status === 204 || (response.ok && body)) return body;
  throw new RequestError(response.status === 404 ? "not_found" : (body?.code ?? "unavailable"));
}

/**
 * @param {"GET" | "POST" | "PUT" | "PATCH" | "DELETE"} method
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
 * Posts a request that would be a surprise if it arrived late, such as a logout. Like a socket's
 * `attempt`, it first proves that the server can be reached, and otherwise sends nothing.
 * @param {string} path
 * @param {string | null} token
 * @param {object} body
 * @param {AbortSignal} [signal] says that the player no longer wants it
 */
export async function attempt(path, token, body, signal) {
  const probe = await getActivity().catch((error) => error);
  if (signal?.aborted) throw new RequestError("abandoned");
  if (hasErrorCode(probe, "offline")) throw new RequestError("not_sent");
  return send("POST", path, token, body).catch((error) => {
    throw hasErrorCode(error, "offline") ? new RequestError("unconfirmed") : error;
  });
}

/**
 * Creates a guest. With a token, it renames that token's guest instead.
 * @param {string} name
 * @param {string | null} [token]
 * @returns {Promise<Credentials>}
 */
export const postGuest = (name, token = null) => send("POST", "/guests", token, { name });

/**
 * @param {number} page from 1
 * @param {string[]} filters parts of the query, such as `length=4`
 * @returns {Promise<OfferPage>}
 */
export const getOffers = (page, filters) =>
  request(`/offers?${[`page=${page}`, ...filters].join("&")}`);

/** @returns {Promise<Activity>} */
export const getActivity = () => request("/lobby");

/** @returns {Promise<LiveMatches>} */
export const getLiveMatches = () => request("/matches");

/**
 * @param {string} match
 * @returns {Promise<Rematch>}
 */
export const getRematch = (match) => request(`/matches/${match}/rematch`);

/**
 * @param {string} match
 * @returns {Promise<Review>}
 */
export const getReview = (match) => request(`/matches/${match}/review`);

/**
 * @param {string} match
 * @param {number} from
 * @returns {Promise<Timeline>}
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
 * @returns {Promise<RowPage>}
 */
export const getRows = (match, seat, from) =>
  request(`/matches/${match}/rows?seat=${seat}&from=${from}`);
