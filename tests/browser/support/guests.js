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
  window.guestSockets ??= [];
  for (const { token, commands } of guests) {
    const socket = new WebSocket(`ws://${location.host}/ws/v1`);
    window.guestSockets.push(socket);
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
 * Adds guests who have a socket but no page, and sends each one's commands. The sockets belong to
 * the host's page, so they close when it is reloaded.
 */
export async function addGuests(server, host, commandsByName) {
  const guests = Object.entries(commandsByName).map(async ([name, commands]) => ({
    token: await guestToken(server, name),
    commands,
  }));
  await host.page.evaluate(connect, await Promise.all(guests));
}
