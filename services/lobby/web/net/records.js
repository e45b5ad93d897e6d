// Calls the API routes that need the server's database.

/** @import { Leaderboard, MatchHistory, MatchRecord, PlacingHistory, Profile, RatingGraph } from "./http.js" */
/** @import { Format } from "./protocol.js" */
import { request } from "./api.js";

/** @type {(id: string) => Promise<Profile>} */
export const getProfile = (id) => request(`/players/${id}`);

/** @type {(id: string, before?: string) => Promise<MatchHistory>} */
export const getHistory = (id, before) =>
  request(`/players/${id}/matches${before ? `?before=${before}` : ""}`);

/** @type {(id: string, before?: string) => Promise<PlacingHistory>} */
export const getPlacings = (id, before) =>
  request(`/players/${id}/tournaments${before ? `?before=${before}` : ""}`);

/** @type {(id: string, format: Format) => Promise<RatingGraph>} */
export const getGraph = (id, format) => request(`/players/${id}/ratings?format=${format}`);

/** @type {(format: Format, page: number) => Promise<Leaderboard>} */
export const getLeaders = (format, page) => request(`/leaderboard?format=${format}&page=${page}`);

/** @type {(match: string) => Promise<MatchRecord>} */
export const getRecord = (match) => request(`/matches/${match}/record`);
