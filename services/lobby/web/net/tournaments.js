// Calls the API's routes for tournaments.

/** @import { StandingPage, Tournament, TournamentEntry, TournamentList, TournamentOverview } from "./http.js" */
import { request, send } from "./api.js";
import { ownToken } from "./identity.js";

/** @type {() => Promise<TournamentList>} */
export const getTournaments = () => request("/tournaments");

/** @type {(code: string) => Promise<Tournament>} */
export const getByCode = (code) => request(`/tournament-codes/${encodeURIComponent(code)}`);

/** @type {(id: string) => Promise<TournamentOverview>} */
export const getOverview = (id) => request(`/tournaments/${id}/overview`);

/** @type {(id: string, page: number) => Promise<StandingPage>} */
export const getStandings = (id, page) => request(`/tournaments/${id}/standings?page=${page}`);

/** @type {(id: string) => Promise<TournamentEntry>} */
export const getOwnEntry = (id) => send("GET", `/tournaments/${id}/me`, ownToken());
