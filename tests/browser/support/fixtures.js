import { test as base, expect } from "@playwright/test";
import { Cluster } from "./cluster.js";
import { guestToken } from "./extras.js";
import { Link } from "./link.js";
import { Player } from "./player.js";
import { Server } from "./server.js";

/** Marks a test on which the size of the screen has no bearing, so that it runs at only one. */
export const ONCE = { tag: "@once" };

/** What Chromium itself logs when a request fails, whatever the page then does about it. */
const NETWORK_NOISE = /^(Failed to load resource|WebSocket connection to)/;

export const test = base.extend({
  /** For `picas serve`. */
  flags: [{}, { option: true }],
  /** For tests that cut the network, or ask for something that is refused. */
  failedRequests: [false, { option: true }],

  server: async ({ flags }, use, testInfo) => {
    const server = new Server({ "--grace": "60s", ...flags });
    try {
      await server.start();
      await use(server);
    } finally {
      await server.kill();
      server.wipe();
    }
    if (testInfo.status !== "passed") await testInfo.attach("server log", { body: server.log });
  },

  /**
   * Opens a browser as a guest of that name, or the holder of `token`, or with null as a first-time visitor. Any console
   * error fails the test; Chromium reports a breach of the Content-Security-Policy as one.
   */
  arrive: async ({ browser, server, failedRequests, hasTouch }, use) => {
    const problems = [];
    const visitors = [];
    await use(async (name, { path = "/", token, ...options } = {}) => {
      const link = new Link(server);
      await link.open();
      const localStorage = name
        ? [
            {
              name: "picas.token",
              value: JSON.stringify(token ?? (await guestToken(server, name))),
            },
          ]
        : [];
      const context = await browser.newContext({
        locale: "en-GB",
        reducedMotion: "reduce",
        storageState: { cookies: [], origins: [{ origin: link.url, localStorage }] },
        ...options,
      });
      visitors.push({ context, link });
      context.on("weberror", (error) => problems.push(`${name}: ${error.error().stack}`));
      context.on("console", (message) => {
        if (message.type() !== "error") return;
        if (failedRequests && NETWORK_NOISE.test(message.text())) return;
        problems.push(`${name}: ${message.text()}`);
      });
      const player = new Player(name, await context.newPage(), link, hasTouch);
      if (path) await player.visit(path);
      return player;
    });
    const seen = [...problems];
    for (const { context, link } of visitors) {
      await context.close();
      link.close();
    }
    expect(seen).toEqual([]);
  },

  ana: async ({ arrive }, use) => use(await arrive("Ana")),
  beto: async ({ arrive }, use) => use(await arrive("Beto")),
});

/** The same, against a cluster of separate processes over Redis. */
export const clusterTest = test.extend({
  server: async ({}, use, testInfo) => {
    const cluster = new Cluster();
    try {
      await cluster.start();
      await use(cluster);
    } finally {
      await cluster.stop();
    }
    if (testInfo.status !== "passed") await testInfo.attach("logs", { body: cluster.log });
  },
});

export { expect };
