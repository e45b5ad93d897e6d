import { expect } from "@playwright/test";

/** Makes a guest, and returns its token. */
export async function guestToken(server, name) {
  const response = await fetch(`${server.url}/api/v1/guests`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ name }),
  });
  expect(response.status).toBe(201);
  return (await response.json()).token;
}

/** Runs in a page: opens a socket for each guest, sends their commands, and leaves it open. */
export async function connect(guests) {
  window.extras ??= [];
  for (const { token, commands } of guests) {
    const socket = new WebSocket(`ws://${location.host}/ws/v1`);
    window.extras.push(socket);
    await new Promise((resolve) => (socket.onopen = resolve));
    socket.send(JSON.stringify({ type: "hello", token }));
    for (const command of commands) {
      socket.send(JSON.stringify({ ...command, id: 1 }));
      await new Promise((resolve, reject) => {
        socket.onmessage = ({ data }) => {
          const { type } = JSON.parse(data);
          if (type === "ok") resolve();
          if (type === "error") reject(new Error(data));
        };
      });
    }
  }
}

/**
 * Fills the lobby with players who need no browser of their own: each name sends its commands.
 * They stay connected until the host's page is loaded again.
 */
export async function extras(server, host, commandsByName) {
  const guests = Object.entries(commandsByName).map(async ([name, commands]) => ({
    token: await guestToken(server, name),
    commands,
  }));
  await host.page.evaluate(connect, await Promise.all(guests));
}
