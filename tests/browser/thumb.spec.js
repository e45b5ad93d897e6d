// Nothing moves or appears where a finger is about to land.

import { ONCE, expect, test } from "./support/fixtures.js";
import { addGuests } from "./support/guests.js";
import { inspect } from "./support/inspect.js";
import { begin } from "./support/player.js";
import { accountToken, playRated } from "./support/records.js";

const TERMS = { length: 5, repeats: true, format: "positional", clock_ms: 300_000 };

const offersBy = (...names) =>
  Object.fromEntries(names.map((name) => [name, [{ type: "offer", terms: TERMS }]]));

async function centreOf(locator) {
  const { x, y, width, height } = await locator.boundingBox();
  return [x + width / 2, y + height / 2];
}

/** Stops the page's timers, so that the test decides how much time passes between two taps. */
const pauseClock = async ({ page }) =>
  page.clock.pauseAt((await page.evaluate(() => Date.now())) + 1_000);

test("a late digit does not press a button of the result", ONCE, async ({ ana, beto }) => {
  await ana.page.clock.install();
  await ana.page.reload();
  await begin(ana, beto, "12345");
  const keys = await Promise.all((await ana.page.locator(".key:visible").all()).map(centreOf));
  const { path } = ana;
  await pauseClock(ana);
  await beto.resign();
  await expect(ana.result).toContainText("Beto resigned.");
  for (const key of keys) {
    await ana.page.touchscreen.tap(...key);
    await ana.page.clock.runFor(400);
  }
  expect(ana.path).toBe(path);
  await expect(ana.page.locator("dialog, .toasts p, [aria-busy=true]")).toHaveCount(0);
  await expect(ana.page.locator(".rematch-note [role=status]")).toBeEmpty();

  await ana.page.clock.resume();
  await ana.press("Rematch");
  await expect(beto.result).toContainText("Ana wants a rematch.");
});

test("an offer stays where it is while others come and go", async ({ ana, beto, server }) => {
  await beto.offer();
  await expect(ana.offers).toHaveCount(1);
  await addGuests(server, ana, offersBy("Cora"));
  const cora = ana.button(/^Play: Cora/);
  await cora.scrollIntoViewIfNeeded();
  const place = await cora.boundingBox();

  await addGuests(server, ana, offersBy("Dani", "Eva"));
  await expect(ana.offers).toHaveCount(4);
  expect(await cora.boundingBox()).toEqual(place);
  await beto.press(/^Cancel/);
  await expect(ana.page.getByText("No longer open")).toBeVisible();
  expect(await cora.boundingBox()).toEqual(place);
  await inspect(ana, "an offer that has gone", { scrolls: true });
});

test("a row that has just appeared takes no tap", ONCE, async ({ ana, server }) => {
  await expect(ana.page.getByText("Nobody has an offer open")).toBeVisible();
  // The page checks this itself, at the moment that the row is added.
  const wasGuarded = await ana.page.locator(".offers").evaluateHandle((list) => {
    const seen = [];
    const check = () => seen.push(getComputedStyle(list.querySelector("button")).pointerEvents);
    new MutationObserver((_, observer) => {
      check();
      observer.disconnect();
    }).observe(list, { childList: true });
    return seen;
  });
  await addGuests(server, ana, offersBy("Cora"));
  await expect.poll(() => wasGuarded.jsonValue()).toEqual(["none"]);
  await ana.press(/^Play: Cora/);
  await expect(ana.status).toHaveText("Choose your secret");
});

test.describe(() => {
  test.use({ flags: { "--unlimited-from": "127.0.0.0/8" } });

  test("Back returns to the same place in a long list", async ({ ana, server }) => {
    const tokens = [await accountToken(server, "Cora"), await accountToken(server, "Dani")];
    await ana.page.evaluate(playRated, { tokens, losers: Array(25).fill(0) });
    const { player } = await (await server.call("GET", "me", tokens[0])).json();
    const losses = async () =>
      (await (await server.call("GET", `players/${player.id}`)).json()).losses;
    await expect.poll(losses).toBe(25);
    await ana.visit(`/u/${player.id}`);
    await ana.press("Show more");
    const link = ana.page.locator(".played > a").nth(22);
    await link.scrollIntoViewIfNeeded();
    const place = await link.boundingBox();
    await link.click();
    await expect(ana.result).toBeVisible();
    await ana.page.goBack();
    await expect(link).toBeFocused();
    await expect.poll(async () => Math.abs((await link.boundingBox()).y - place.y)).toBeLessThan(2);
  });
});

test.describe(() => {
  test.use({ failedRequests: true });

  test("a wrong address gives the page that was meant, or says that there is none", async ({
    ana,
  }) => {
    await ana.visit("/rules/");
    await expect(ana.page.getByRole("heading", { name: "How to play" })).toBeVisible();
    expect((await ana.visit("/no/such/page")).status()).toBe(404);
    await expect(ana.page.getByRole("heading")).toHaveText("No page here");
    await inspect(ana, "no such page");
    await ana.follow("Go to the lobby");
    await expect(ana.button(/^Play now/)).toBeVisible();
  });
});

test("the chosen theme applies before the page's modules have loaded", ONCE, async ({ ana }) => {
  await ana.press("Settings: Ana");
  await ana.page.getByRole("radio", { name: "Dark" }).check();
  await ana.page.route("**/main.js", (route) => route.fulfill({ contentType: "text/javascript" }));
  await ana.page.reload();
  await expect(ana.page.locator("main")).toHaveCount(0);
  await expect(ana.page.locator("html")).toHaveCSS("background-color", "rgb(19, 21, 31)");
});
