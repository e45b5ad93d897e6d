// Calls the API's routes for moderators, with the moderator's own token.

/** @import { AuditLog, FoundPlayers, Moderation, ModerationQueue, PlayerFile, Refund } from "./http.js" */
import { attempt, send } from "./api.js";
import { ownToken } from "./identity.js";

/** @param {string} path */
const read = (path) => send("GET", `/operator${path}`, ownToken());
/** @type {(path: string, reason: string) => Promise<any>} */
const act = (path, reason) => attempt(`/operator${path}`, ownToken(), { reason });

/** @type {() => Promise<ModerationQueue>} */
export const getQueue = () => read("/queue");

/** @type {(by: "name" | "subject", text: string) => Promise<FoundPlayers>} */
export const searchPlayers = (by, text) => read(`/players?${by}=${encodeURIComponent(text)}`);

/** @type {(id: string) => Promise<PlayerFile>} */
export const getFile = (id) => read(`/players/${encodeURIComponent(id)}`);

/** @type {(before?: string) => Promise<AuditLog>} */
export const getAudit = (before) => read(`/audit${before ? `?before=${before}` : ""}`);

/** @type {(id: string, changes: Moderation) => Promise<unknown>} */
export const changePlayer = (id, changes) =>
  send("PATCH", `/operator/players/${id}`, ownToken(), changes);

/** @type {(id: string, reason: string) => Promise<unknown>} */
export const closeReports = (id, reason) => act(`/players/${id}/close-reports`, reason);

/** @type {(match: string, reason: string) => Promise<unknown>} */
export const annul = (match, reason) => act(`/matches/${match}/annul`, reason);

/** @type {(id: string, reason: string) => Promise<Refund>} */
export const refund = (id, reason) => act(`/players/${id}/refund`, reason);
