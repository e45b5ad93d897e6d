// The page's clock is under the test's control here, so no assertion depends on the machine's speed.

import { ONCE, expect, test } from "./support/fixtures.js";
import { begin } from "./support/player.js";

/** This is the longest delay after a connection attempt that timed out. */
const SHORT_PAUSE_MS = 250;

test.use({ failedRequests: true, flags: { "--grace": "5m" } });

/**
 * Runs in a page: records when each socket is opened, and how long it lasts until the page closes
 * it.
 */
function recordTries() {
  window.tries = [];
  window.WebSocket = class extends WebSocket {
    #record = { began: Date.now(), lasted: null };
    constructor(url) {
      super(url);
      window.tries.push(this.#record);
    }
    close() {
      // The fake clock can hold a fraction of a millisecond, which leaves a rounding error.
      this.#record.lasted = Math.round(Date.now() - this.#record.began);
      super.close();
    }
  };
}

/** Loads the page again with its clock stopped. */
async function reloadPaused({ page }) {
  await page.clock.install({ time: 0 });
  await page.goto("about:blank");
  await page.clock.pauseAt(3_600_000);
  await page.addInitScript(recordTries);
  await page.goBack();
}

/** Expects connection attempt number `count` to last exactly `ms`, and the next to follow soon. */
async function expectToGiveUp({ page, link }, count, ms, beforeNextTry = () => {}) {
  await expect.poll(() => link.unanswered).toBe(count);
  const [index, age] = await page.evaluate(() => [
    window.tries.length - 1,
    Date.now() - window.tries.at(-1).began,
  ]);
  beforeNextTry();
  await page.clock.runFor(ms - age + SHORT_PAUSE_MS);
  const tries = await page.evaluate(() => window.tries);
  expect(tries.slice(index).map(({ lasted }) => lasted)).toEqual([ms, null]);
}

for (const when of ["before the upgrade", "after the upgrade"]) {
  test(`a node that is silent ${when} gets 3 s, and then longer`, ONCE, async ({ ana, beto }) => {
    const [first, second] = await begin(ana, beto, "12345");
    // As on a new device, the page will not know of its match until `welcome` arrives.
    await first.page.evaluate(() => localStorage.removeItem("picas.live"));
    first.link.stallWebSockets(when);
    await reloadPaused(first);
    await expectToGiveUp(first, 1, 3_000);
    await expectToGiveUp(first, 2, 6_000);
    await expectToGiveUp(first, 3, 12_000);
    await expectToGiveUp(first, 4, 12_000, () => first.link.restore());
    await first.guess("11111");
    await expect(second.rival.rows).toHaveCount(1);

    // The `welcome` has reset the timeout to its first value.
    first.link.cut();
    await expect.poll(() => first.page.evaluate(() => window.tries.at(-1).lasted)).not.toBeNull();
    first.link.restore();
    first.link.stallWebSockets(when);
    await first.page.clock.runFor(SHORT_PAUSE_MS);
    await expectToGiveUp(first, 5, 3_000, () => first.link.restore());
    await second.guess("22222");
    await expect(first.rival.rows).toHaveCount(1);
  });
}
