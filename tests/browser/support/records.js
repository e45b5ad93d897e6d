import { expect } from "@playwright/test";

export const PASSWORD = "correct horse";

/** Makes an account, and returns its token. */
export async function accountToken(server, name) {
  const body = JSON.stringify({ name, password: PASSWORD });
  const response = await fetch(`${server.url}/api/v1/accounts`, { method: "POST", body });
  expect(response.status).toBe(201);
  return (await response.json()).token;
}

/** Logs in from the account page. */
export async function logIn(player, name, password = PASSWORD) {
  await player.page.getByRole("radio", { name: "Yes" }).check();
  await player.fillIn({ Name: name, Password: password }, "Log in");
}

/** Runs in a page: two accounts play a rated match for each of `losers`, who resigns it after `rounds` guesses each. */
export async function playRated({ tokens, losers, rounds = 1 }) {
  async function connect(token) {
    const socket = new WebSocket(`ws://${location.host}/ws/v1`);
    await new Promise((resolve) => (socket.onopen = resolve));
    socket.send(JSON.stringify({ type: "hello", token }));
    return (command) =>
      new Promise((resolve, reject) => {
        socket.send(JSON.stringify({ ...command, id: 1 }));
        socket.onmessage = ({ data }) => {
          const message = JSON.parse(data);
          if (message.type === "ok") resolve(message);
          if (message.type === "error") reject(new Error(data));
        };
      });
  }
  const players = await Promise.all(tokens.map(connect));
  const terms = { length: 4, repeats: true, format: "positional", clock_ms: 60_000, rated: true };
  for (const loser of losers) {
    const { offer } = await players[0]({ type: "offer", terms, private: true });
    const { match } = await players[1]({ type: "accept", offer });
    for (const player of players) await player({ type: "ready", match, secret: "1234" });
    for (let index = 0; index < rounds; index++) {
      const guess = { type: "guess", match, index, digits: "5678" };
      // Out of turn a guess is refused, and a repeat changes nothing. So this works whoever moves first.
      await players[0](guess).catch(() => {});
      await players[1](guess);
      await players[0](guess);
    }
    await players[loser]({ type: "resign", match });
  }
}

/** These flags let any five rated matches earn a place on the leaderboard. */
export const SMALL_SITE = {
  "--ladder-rivals": "0",
  "--ladder-deviation": "350",
  "--unlimited-from": "127.0.0.1",
};
