// The routes that read the database.

/** @import { Player, Result, SeatIndex, Terms } from "./protocol.js" */
import { request } from "./api.js";

/** @typedef {Terms["format"]} Format */
/** @typedef {{ rating: number, deviation: number, games: number }} Rating */
/** @typedef {{ rating: number, deviation: number, at_ms: number }} Point */
/** @typedef {Rating & { rank: number, player: Player }} Leader */

/**
 * @typedef {object} Profile
 * @property {Player} player
 * @property {number} wins
 * @property {number} losses
 * @property {Record<Format, Rating>} ratings
 * @property {number} created_at_ms
 */

/**
 * @typedef {object} Played
 * @property {string} id
 * @property {Result} result
 * @property {Terms} terms
 * @property {Record<SeatIndex, Player>} players
 * @property {number} ended_at_ms
 * @property {Record<SeatIndex, { before: number, after: number }> | null} ratings
 */

/** @type {(id: string) => Promise<Profile>} */
export const getProfile = (id) => request(`/players/${id}`);

/** @type {(id: string, before?: string) => Promise<{ matches: Played[], next: string | null }>} */
export const getHistory = (id, before) =>
  request(`/players/${id}/matches${before ? `?before=${before}` : ""}`);

/** @type {(id: string, format: Format) => Promise<{ points: Point[] }>} */
export const getGraph = (id, format) => request(`/players/${id}/ratings?format=${format}`);

/** @type {(format: Format, page: number) => Promise<{ leaders: Leader[], next: number | null }>} */
export const getLeaders = (format, page) => request(`/leaderboard?format=${format}&page=${page}`);
