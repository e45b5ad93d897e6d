// Calls the API's routes for the daily code. Dates are written as `2026-12-25`.

/** @import { Board, Daily, DailyGuess } from "./http.js" */
import { send } from "./api.js";
import { ownToken } from "./identity.js";

/** Returns the date on the player's own calendar. */
export const localDate = (now = new Date()) =>
  new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);

/** @type {(date: string, today: string) => Promise<Daily>} */
export const getDaily = (date, today) => send("GET", `/daily/${date}?today=${today}`, ownToken());

/** @type {(date: string, today: string, guess: DailyGuess) => Promise<Daily>} */
export const postDailyGuess = (date, today, guess) =>
  send("POST", `/daily/${date}/guesses?today=${today}`, ownToken(), guess);

/** @type {(date: string) => Promise<Board>} */
export const getDailyReview = (date) => send("GET", `/daily/${date}/review`, ownToken());
