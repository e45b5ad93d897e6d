/** @import { Socket } from "../net/socket.js" */
import { CurrentPlayer } from "../features/account/current-player.js";
import { Challenges } from "../features/lobby/challenges.js";
import { OwnOffers } from "../features/lobby/own-offers.js";
import { QuickPlayQueue } from "../features/lobby/queue.js";
import { RematchState } from "../features/match/rematch-state.js";
import { MatchTracker } from "../features/match/tracker.js";
import { AwaitedTournament } from "../features/tournament/awaited.js";
import { Emitter } from "../lib/emitter.js";

/** @typedef {ReturnType<typeof createApp>} App */

/**
 * Creates the state that outlives a screen, and feeds it the server's messages. Each part belongs
 * to one feature, and has its own `changed` event.
 * @param {Socket} socket
 */
export function createApp(socket) {
  const account = new CurrentPlayer(socket);
  const matches = new MatchTracker(socket);
  const offers = new OwnOffers(socket, account, matches);
  const challenges = new Challenges(socket);
  const queue = new QuickPlayQueue(socket, matches);
  const rematch = new RematchState(socket, matches);
  const tournament = new AwaitedTournament();
  /**
   * Fires on each connection, after every part of the state has handled the `welcome`.
   * @type {Emitter<void>}
   */
  const welcomed = new Emitter();

  matches.ended.on(() => account.noteHistory());
  socket.messages.on((message) => {
    // `matches` is last because it may open the match screen, which reads the other parts.
    for (const part of [account, offers, challenges, queue, rematch, matches])
      part.receive(message);
    if (message.type === "welcome") welcomed.emit();
  });
  return { socket, account, matches, offers, challenges, queue, rematch, tournament, welcomed };
}
