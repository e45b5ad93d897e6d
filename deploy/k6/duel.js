// Each iteration plays one private match between two new guests, and checks its result.
//
//   k6 run --no-usage-report -e URL=http://127.0.0.1:8080 --vus 50 --duration 30s duel.js
//
// Latency is measured from when a guess is actually sent. No guesses are sent during a stall, so a
// stall affects fewer samples here than in `picas load`.

import { check } from "k6";
import http from "k6/http";
import { Rate, Trend } from "k6/metrics";
import { WebSocket } from "k6/experimental/websockets";

const URL = __ENV.URL || "http://127.0.0.1:8080";
const SOCKET_URL = __ENV.SOCKET_URL || `${URL.replace(/^http/, "ws")}/ws/v1`;
const THINK_MS = Number(__ENV.THINK_MS || 200);
const MISSES = 5;
const SECRET = "04179";
const TERMS = { length: 5, repeats: true, format: "positional", clock_ms: 600_000 };
const GIVE_UP_MS = 30_000 + 3 * MISSES * THINK_MS;

export const options = { thresholds: { picas_move: ["p(99)<250"], picas_cracked: ["rate==1"] } };

const move = new Trend("picas_move", true);
const cracked = new Rate("picas_cracked");

export default function duel() {
  let sentAt = 0;
  let ends = 0;
  const deadline = setTimeout(() => finish(false), GIVE_UP_MS);

  /** @param {boolean} isWell */
  function finish(isWell) {
    cracked.add(isWell);
    clearTimeout(deadline);
    sockets.forEach((socket) => socket.close());
  }

  /** @type {(place: number, command: object) => void} */
  const send = (place, command) => sockets[place].send(JSON.stringify(command));

  /** @param {number} place the host is 0, and gets seat 0 */
  function join(place) {
    const guest = http.post(`${URL}/api/v1/guests`);
    check(guest, { "a guest is made": ({ status }) => status === 201 });
    const socket = new WebSocket(SOCKET_URL);
    let index = 0;
    socket.onerror = () => finish(false);
    socket.onopen = () => send(place, { type: "hello", token: guest.json("token") });
    socket.onmessage = ({ data }) => {
      const { type, view, match, offer, seat, turn, result } = JSON.parse(data);
      if (type === "error") finish(false);
      if (type === "welcome" && ++welcomes === 2)
        send(0, { type: "offer", id: 1, terms: TERMS, private: true });
      if (offer) send(1, { type: "accept", offer });
      if (view) send(place, { type: "ready", match: view.id, secret: SECRET });
      if (type === "guessed" && seat !== place) move.add(Date.now() - sentAt);
      if (type === "ended" && ++ends === 2) finish(result.reason === "cracked");
      if (turn === place && (type === "readied" || type === "guessed")) {
        const guess = { type: "guess", match, index, digits: index++ < MISSES ? "12345" : SECRET };
        setTimeout(() => {
          sentAt = Date.now();
          send(place, guess);
        }, THINK_MS);
      }
    };
    return socket;
  }

  let welcomes = 0;
  const sockets = [0, 1].map(join);
}
