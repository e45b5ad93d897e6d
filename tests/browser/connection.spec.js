import { ONCE, expect, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";
import { begin, pair, secondsOn } from "./support/player.js";

test.use({ failedRequests: true });

test("a reload, or the front page, returns to the match as it was", async ({ ana, beto }) => {
  const [first, second] = await begin(ana, beto, "00417");
  await first.guess("12345");
  await first.page.keyboard.type("67");
  await first.page.reload();
  await expect(first.own.rows).toHaveCount(1);
  await expect(first.rival.target).toHaveText("00417");
  await expect(first.entry).toHaveValue("6 7");

  await second.visit("/");
  await second.guess("00417");
  await expect(first.result).toContainText("You lost");
});

test("the rules can be read in the middle of a match", async ({ ana, beto }) => {
  await pair(ana, beto);
  await ana.page.getByRole("link", { name: "Rules" }).click();
  await beto.choose("12345");
  await ana.page.getByRole("link", { name: "Your match is still on" }).click();
  await expect(ana.rival.root).toContainText("Ready");

  await ana.page.getByRole("link", { name: "Rules" }).click();
  await beto.resign();
  await ana.page.getByRole("link", { name: "Your match has ended" }).click();
  await expect(ana.result).toContainText("Beto resigned.");
});

test("without signal a banner shows, and the guess goes out once it is back", async ({
  ana,
  beto,
}) => {
  const [first, second] = await begin(ana, beto, "12345");
  first.link.cut();
  await expect(first.banner).toHaveText("Connection lost. Reconnecting…");
  await expect(second.status).toContainText(`to return or forfeit: ${first.name}`);
  await first.enter("11111");
  await first.page.keyboard.type("22");

  first.link.restore();
  await expect(second.status).toHaveText("Your turn");
  await expect(first.own.rows.locator(".tiles")).toHaveText(["11111"]);
  await expect(first.banner).toBeEmpty();
  await expect(first.entry).toHaveValue("2 2");
});

test("the rival's countdown does not hide whose turn it is", async ({ ana, beto }) => {
  const [first, second] = await begin(ana, beto, "12345");
  const keypad = await first.page.locator(".keypad").boundingBox();
  second.link.cut();
  await expect(first.status).toHaveText(
    new RegExp(`^Your turn\\d+ s to return or forfeit: ${second.name}$`),
  );
  await inspect(first, "on turn, with the rival away");
  expect(await first.page.locator(".keypad").boundingBox()).toEqual(keypad);
});

test("a socket that dies silently is noticed and replaced", ONCE, async ({ ana, beto }) => {
  const [first, second] = await begin(ana, beto, "12345");
  first.link.dropTraffic();
  await first.guess("11111");
  await expect(second.rival.rows).toHaveCount(1);
});

test("a tab in the background, with no timers, stays connected", ONCE, async ({ ana, beto }) => {
  await pair(ana, beto);
  await ana.page.evaluate(() => {
    window.setTimeout = window.setInterval = window.requestAnimationFrame = () => 0;
  });
  // This is Ana's last message. The server closes a socket that answers nothing within 15 s.
  await ana.choose("12345");
  await expect(beto.rival.root).toContainText("Ready");
  const before = await secondsOn(beto.own.clock);
  await expect.poll(() => secondsOn(beto.own.clock), { timeout: 30_000 }).toBeLessThan(before - 15);
  await expect(beto.status).not.toContainText("to return");
  await beto.choose("54321");
  await expect(ana.status).toHaveText(/ turn$/);
  await expect(ana.banner).toBeEmpty();
});

test.describe(() => {
  test.use({ flags: { "--grace": "5s" } });

  test(
    "a match against a bot waits for longer than the grace period",
    ONCE,
    async ({ ana, openPlayer }) => {
      await ana.playBot();
      const eve = await openPlayer("Eve", { path: ana.path });
      ana.link.cut();
      await expect(eve.own.root).toContainText("Away");
      const before = await secondsOn(eve.own.clock);
      await expect.poll(() => secondsOn(eve.own.clock)).toBeLessThan(before - 6);
      await expect(eve.status).toHaveText("The players are choosing their secrets");
      ana.link.restore();
      await ana.choose("12345");
    },
  );

  test(
    "the grace period counts down to a forfeit, which the absent player sees later",
    ONCE,
    async ({ ana, beto }) => {
      await begin(ana, beto, "12345");
      // The page records each text, because a busy test runner could miss one.
      const shown = await beto.status.evaluateHandle((status) => {
        const texts = [];
        new MutationObserver(() => texts.push(status.textContent)).observe(status, {
          childList: true,
          subtree: true,
        });
        return texts;
      });
      ana.link.cut();
      await expect(beto.result).toContainText("Ana stayed away too long");
      const seconds = (await shown.jsonValue())
        .flatMap((text) => text.match(/\d(?= s to return or forfeit: Ana$)/) ?? [])
        .map(Number);
      expect(seconds[0]).toBeGreaterThan(seconds.at(-1));

      ana.link.restore();
      await expect(ana.result).toContainText("You were away too long");
      await ana.follow("See why");
      await expect(ana.page.locator(".answer")).toContainText("until the grace period ran out");
    },
  );
});

test("a match that ended while the tab was closed is shown once", ONCE, async ({ ana, beto }) => {
  await pair(ana, beto);
  await ana.page.goto("about:blank");
  await beto.resign();
  await expect(beto.result).toBeVisible();
  await ana.visit("/");
  await expect(ana.result).toContainText("Beto resigned.");
  await ana.visit("/");
  await expect(ana.button("Settings: Ana")).toBeVisible();
  expect(ana.path).toBe("/");
});

test("a request for a rematch outlives either player's reload", ONCE, async ({ ana, beto }) => {
  await pair(ana, beto);
  await ana.resign();
  await ana.button("Rematch").click();
  await expect(beto.button("Accept rematch")).toBeVisible();
  await beto.page.reload();
  await expect(beto.button("Accept rematch")).toBeVisible();
  await ana.page.goto("about:blank");
  await expect(beto.result).toContainText("Ana has left.");
  await beto.button("Rematch").click();
  await expect(beto.result).toContainText("Your request stands.");
  await ana.page.goBack();
  for (const player of [ana, beto]) await expect(player.status).toHaveText("Choose your secret");
});

test(
  "the match outlives a killed server, whose downtime is not charged",
  ONCE,
  async ({ ana, beto, server }) => {
    const [first, second] = await begin(ana, beto, "12345");
    await first.guess("11111");
    await expect(second.status).toHaveText("Your turn");
    const before = await secondsOn(second.own.clock);

    const toasts = await second.recordToasts();
    await server.kill();
    await expect(second.banner).toContainText("Connection lost");
    await expect.poll(() => secondsOn(second.own.clock)).toBeLessThan(before - 4);
    await server.start();

    await expect.poll(() => secondsOn(second.own.clock)).toBeGreaterThan(before - 4);
    await expect.poll(toasts).toMatch(/You get .* back/);
    await expect(second.rival.rows).toHaveCount(1);
    await second.guess("12345");
    await expect(first.result).toContainText("You lost");
  },
);

test("a match that the server has lost shows as aborted", ONCE, async ({ ana, beto, server }) => {
  await pair(ana, beto);
  await server.kill();
  server.wipe();
  await server.start();
  await expect(ana.result).toContainText("Aborted");
  await ana.page.getByRole("link", { name: "Go to the lobby" }).click();
  await ana.offer();
  await expect(ana.offers).toHaveCount(1);
});

test(
  "the server's faults are ridden out, and time given back is announced",
  ONCE,
  async ({ ana, beto }) => {
    let socket;
    let lastEvent;
    let guesses = 0;
    // This intercepts the socket, and fails the first two attempts to send a guess.
    await ana.page.routeWebSocket(/./, (page) => {
      const server = page.connectToServer();
      socket = page;
      server.onMessage((frame) => {
        if (JSON.parse(frame).type === "guessed") lastEvent = JSON.parse(frame);
        page.send(frame);
      });
      page.onMessage((frame) => {
        const { type, id } = JSON.parse(frame);
        if (type !== "guess" || ++guesses > 2) server.send(frame);
        else if (guesses === 1)
          page.send(JSON.stringify({ type: "error", id, code: "unavailable" }));
        else page.close({ code: 1012 });
      });
    });
    await ana.page.reload();
    const [first] = await begin(ana, beto, "12345");
    if (first === beto) await beto.guess("22222");
    await ana.guess("11111");
    await beto.guess("33333");
    await expect(ana.status).toHaveText("Your turn");
    expect(guesses).toBe(3);

    const toasts = await ana.recordToasts();
    socket.send(JSON.stringify({ type: "from_a_later_version" }));
    socket.send(JSON.stringify({ ...lastEvent, type: "clocks", credit_ms: 4000, cause: "stall" }));
    await expect.poll(toasts).toContain("Beto gets 4 s back: our server was slow.");
  },
);
