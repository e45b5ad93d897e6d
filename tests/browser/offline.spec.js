// The page shows as done only what the server has confirmed, and sends nothing that was given up on.

import { ONCE, expect, test } from "./support/fixtures.js";
import { begin, inOrder, pair } from "./support/player.js";
import { accountToken } from "./support/records.js";

test.use({ failedRequests: true });

const NOT_SENT = "There is no connection, so nothing was sent.";

/** A network fails in two ways: the page is told at once, or its data just waits on the way. */
const FAILURES = { "is cut": (link) => link.cut(), "goes silent": (link) => link.holdTraffic() };

for (const [how, fail] of Object.entries(FAILURES)) {
  test(`if the network ${how}, an offer is not sent later`, ONCE, async ({ ana, beto }) => {
    await ana.expectToBe("Ana");
    await ana.press("Make an offer");
    await ana.page.getByRole("radio", { name: "4 digits" }).check();
    fail(ana.link);
    await ana.press("Post the offer");
    await expect(ana.page.getByRole("dialog")).toContainText(NOT_SENT);
    await ana.press("Close");
    await expect(ana.banner).toContainText("Connection lost");

    // The next offer is made as soon as the network is back, without waiting for the page to notice.
    await ana.press("Make an offer");
    await ana.page.getByRole("radio", { name: "5 digits" }).check();
    ana.link.restore();
    await ana.press("Post the offer");
    await expect(beto.offers).toContainText(["5 digits"]);
    await expect(beto.offers).toHaveCount(1);
  });

  test(`if the network ${how}, a resignation is not sent later`, ONCE, async ({ ana, beto }) => {
    const [first, second] = await begin(ana, beto, "12345");
    fail(first.link);
    await first.resign();
    await expect(first.page.getByRole("dialog")).toContainText(NOT_SENT);
    await first.press("Keep playing");

    first.link.restore();
    await first.guess("12345");
    await expect(second.result).toContainText("You lost");
  });

  test(`if the network ${how}, Cancel shows that it is waiting`, ONCE, async ({ ana, beto }) => {
    await ana.offer();
    await expect(beto.offers).toHaveCount(1);
    fail(ana.link);
    await ana.press(/^Cancel: /);
    await expect(ana.banner).toContainText("Connection lost");
    await expect(ana.offers.getByRole("button")).toHaveText("Cancelling…");

    ana.link.restore();
    for (const { offers } of [ana, beto]) await expect(offers).toHaveCount(0);
    await ana.page.reload();
    await expect(ana.page.getByText("Nobody has an offer open")).toBeVisible();
  });
}

test(
  "an offer whose form is closed before it could be sent is dropped",
  ONCE,
  async ({ ana, beto }) => {
    await ana.expectToBe("Ana");
    await ana.press("Make an offer");
    await ana.page.getByRole("radio", { name: "4 digits" }).check();
    ana.link.holdTraffic();
    await ana.press("Post the offer");
    await ana.press("Close");
    ana.link.restore();
    await ana.offer({ choices: ["5 digits"] });
    await expect(beto.offers).toContainText(["5 digits"]);
    await expect(beto.offers).toHaveCount(1);
  },
);

test("without a network, leaving the queue and an invitation both wait", ONCE, async ({ ana }) => {
  await ana.press(/^Play now/);
  await expect(ana.button("Stop looking")).toBeVisible();
  ana.link.cut();
  await ana.press("Stop looking");
  await expect(ana.button("Leaving the queue…")).toBeVisible();
  ana.link.restore();
  await expect(ana.button(/^Play now/)).toBeVisible();

  await ana.offer({ invite: true });
  await expect(ana.button("Cancel the offer")).toBeVisible();
  ana.link.cut();
  await ana.press("Cancel the offer");
  await expect(ana.button("Cancelling…")).toBeVisible();
  ana.link.restore();
  await expect(ana.page.getByText("Nobody has an offer open")).toBeVisible();
});

test("a secret and a guess that are being sent outlive a reload", ONCE, async ({ ana, beto }) => {
  async function enterAndReload(player, digits) {
    player.link.dropTraffic();
    await player.enter(digits);
    await expect(player.hint).toHaveText("Sending…");
    // The old page must not see its socket fail, or it would send the move again itself.
    const { path } = player;
    await player.page.goto("about:blank");
    player.link.cut();
    player.link.restore();
    await player.visit(path);
  }
  await pair(ana, beto);
  await enterAndReload(ana, "12345");
  await expect(ana.rival.target).toHaveText("12345");
  await beto.choose("12345");
  const [first, second] = await inOrder(ana, beto);
  await enterAndReload(first, "11111");
  await second.guess("22222");
  await first.page.reload();
  await first.guess("33333");
  await expect(second.rival.rows.locator(".tiles")).toHaveText(["11111", "33333"]);
});

test(
  "a resignation that the server could not take is not retried once given up",
  ONCE,
  async ({ ana, beto }) => {
    let fail;
    let resignations = 0;
    await ana.page.routeWebSocket(/./, (page) => {
      const server = page.connectToServer();
      page.onMessage((frame) => {
        const { type, id } = JSON.parse(frame);
        if (type !== "resign" || ++resignations > 1) return server.send(frame);
        fail = () =>
          page.send(JSON.stringify({ type: "error", id, code: "unavailable", retry_after_ms: 0 }));
      });
    });
    await ana.page.reload();
    await pair(ana, beto);
    await ana.resign();
    await expect.poll(() => resignations).toBe(1);
    await ana.press("Keep playing");
    fail();
    await ana.choose("12345");
    await expect(beto.rival.root).toContainText("Ready");
    expect(resignations).toBe(1);
  },
);

test(
  "a logout is not sent once the player has chosen to keep playing",
  ONCE,
  async ({ openPlayer, server }) => {
    const ana = await openPlayer("Ana", { token: await accountToken(server, "Ana") });
    await ana.playBot();
    await ana.press("Settings: Ana");
    await ana.follow("Your account");
    await expect(ana.button("Download it")).toBeVisible();
    const held = [];
    await ana.page.route("**/api/**", (route) => held.push(route));
    await ana.press("Log out");
    await ana.page.getByRole("dialog").getByRole("button", { name: "Log out" }).click();
    await expect.poll(() => held.length).toBe(1);
    await ana.press("Keep playing");
    await held[0].continue();
    await ana.follow(/^Your match is still on/);
    await ana.choose("12345");
    expect(held.map((route) => route.request().method())).toEqual(["GET"]);
  },
);
