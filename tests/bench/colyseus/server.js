// The game as one in-memory Colyseus room: turns, clocks and marks, with no storage and no schema.

import { Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";

const CLOCK_MS = 3_600_000;
const CODE = /^\d{5}$/;

function mark(secret, digits) {
  const left = [...secret].filter((digit, at) => digit !== digits[at]);
  return [...digits].map((digit, at) => {
    if (digit === secret[at]) return "exact";
    const found = left.indexOf(digit);
    if (found < 0) return "absent";
    left.splice(found, 1);
    return "present";
  });
}

class Duel extends Room {
  maxClients = 2;
  patchRate = 1000;
  secrets = [];
  rows = [[], []];
  clocks = [CLOCK_MS, CLOCK_MS];
  turn = 0;
  seq = 0;
  since = performance.now();

  onCreate() {
    this.onMessage("guess", (client, guess) => this.guess(client, guess));
  }

  onJoin(client, { secret }) {
    client.userData = this.secrets.push(secret) - 1;
  }

  guess(client, { id, index, digits }) {
    const seat = client.userData;
    const now = performance.now();
    const left = Math.round(this.clocks[seat] - (now - this.since));
    if (seat !== this.turn || index !== this.rows[seat].length || !CODE.test(digits) || left <= 0) {
      return client.send("error", { id });
    }
    const row = { index, digits, marks: mark(this.secrets[1 - seat], digits) };
    this.rows[seat].push(digits);
    [this.clocks[seat], this.turn, this.since] = [left, 1 - seat, now];
    this.broadcast("guessed", {
      match: this.roomId,
      seq: ++this.seq,
      phase: "playing",
      turn: this.turn,
      clocks_ms: this.clocks,
      running: [this.turn === 0, this.turn === 1],
      seat,
      ...row,
    });
    client.send("ok", { id });
  }
}

// By default it pings every socket at once, every 3 s, which would be most of its p99.
const transport = new WebSocketTransport({ pingInterval: 0 });
const server = new Server({ transport, greet: false });
server.define("duel", Duel);
await server.listen(0, "127.0.0.1");
console.log(`127.0.0.1:${transport.server.address().port}`);
