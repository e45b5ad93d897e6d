import { test as base, expect } from "@playwright/test";
import { Cluster } from "./cluster.js";
import { guestToken } from "./guests.js";
import { Link } from "./link.js";
import { Player } from "./player.js";
import { Server } from "./server.js";

/** Marks a test that does not depend on the screen's size, so that it runs at only one size. */
export const ONCE = { tag: "@once" };

/** Chromium logs these messages when a request fails, even if the page handles the failure. */
const NETWORK_NOISE = /^(Failed to load resource|WebSocket connection to)/;

/**
 * Runs in a page: stores a token, unless the client has stored or cleared one. Playwright's
 * `storageState` would do this too, but it loads an extra page for each player.
 */
function storeFirstToken(token) {
  if (location.protocol === "http:") localStorage["picas.token"] ??= JSON.stringify(token);
}

export const test = base.extend({
  /** These are extra flags for `picas serve`. */
  flags: [{}, { option: true }],
  /** Set this in tests that cut the network, or make a request that is refused. */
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
   * Opens a page as a guest of that name, as the holder of `token`, or as a first-time visitor if
   * the name is null. Any console error fails the test, including a violation of the
   * Content-Security-Policy.
   */
  openPlayer: async ({ browser, server, failedRequests, hasTouch }, use) => {
    const problems = [];
    const visitors = [];
    await use(async (name, { path = "/", token, ...options } = {}) => {
      const link = new Link(server);
      await link.open();
      const context = await browser.newContext({
        locale: "en-GB",
        reducedMotion: "reduce",
        ...options,
      });
      if (name)
        await context.addInitScript(storeFirstToken, token ?? (await guestToken(server, name)));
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

  ana: async ({ openPlayer }, use) => use(await openPlayer("Ana")),
  beto: async ({ openPlayer }, use) => use(await openPlayer("Beto")),
});

/**
 * This has the same fixtures as `test`, but its server is a cluster of separate processes with
 * Redis.
 */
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
