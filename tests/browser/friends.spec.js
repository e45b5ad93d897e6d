import { ONCE, clusterTest, expect, test } from "./support/fixtures.js";
import { addGuests } from "./support/guests.js";
import { LONG_NAME, inspect } from "./support/inspect.js";
import { pair } from "./support/player.js";
import { accountToken } from "./support/records.js";
import { NARROW, es } from "./support/spanish.js";

const TERMS = { length: 5, repeats: true, format: "positional", clock_ms: 300_000 };

const idOf = (token) => JSON.parse(Buffer.from(token.split(".")[1], "base64url")).id;

async function challenge(player, name) {
  await player.press(`Challenge: ${name}`);
  await player.press("Send the challenge");
  await expect(player.page.getByText(`Waiting for ${name} to answer`)).toBeVisible();
}

test(
  "last night's rival is followed, challenged and watched",
  ONCE,
  async ({ ana, beto, openPlayer }) => {
    await pair(ana, beto);
    await beto.resign();
    await expect(ana.result).toContainText("Your score: 1–0");
    await ana.press("Follow: Beto");
    await expect(ana.button("Unfollow: Beto")).toBeVisible();
    await ana.follow("Go to the lobby");
    await expect(ana.page.locator(".friend")).toContainText("Online");

    await beto.follow("Rules");
    const bar = beto.page.locator(".challenge");
    await challenge(ana, "Beto");
    await expect(beto.page).toHaveTitle("● Ana challenges you · Picas");
    await beto.press("Decline");
    await expect(ana.page.locator(".toasts")).toHaveText("Your challenge was declined.");
    await challenge(ana, "Beto");
    await beto.page.reload();
    await expect(bar).toContainText("Ana challenges you");
    await ana.press("Withdraw the challenge");
    await expect(bar).toBeEmpty();

    await beto.follow("Go to the lobby");
    await pair(await openPlayer("Cora"), beto);
    await ana.follow("Watch: Beto");
    await expect(ana.status).toHaveText("The players are choosing their secrets");
    await ana.visit(`/u/${idOf(await beto.token())}`);
    await expect(ana.page.getByText("Your score: 1–0")).toBeVisible();
    await beto.page.keyboard.type("123");
    const place = await beto.entry.boundingBox();
    await ana.press("Challenge");
    await ana.press("Send the challenge");
    await expect(beto.page.locator(".toasts")).toContainText("You can answer after this match.");
    await expect(beto.entry).toHaveValue("1 2 3");
    expect(await beto.entry.boundingBox()).toEqual(place);
    await beto.resign();
    await beto.press("Accept");
    await expect(ana.rival.root.getByRole("heading")).toHaveText("Beto");
  },
);

test("a player is found by name, hides, and blocks", ONCE, async ({ openPlayer, server }) => {
  const maria = await openPlayer("María", {
    ...NARROW,
    token: await accountToken(server, "María"),
    path: "/friends",
  });
  const rival = await openPlayer("W", {
    token: await accountToken(server, LONG_NAME),
    path: "/friends",
  });
  await maria.page.getByLabel(es["friends.name"]).fill("www");
  await maria.press(es["friends.search"]);
  await maria.press(`${es["follows.add"]}: ${LONG_NAME}`);
  await expect(maria.page.getByRole("region", { name: es["friends.following"] })).toContainText(
    es["status.online"],
  );
  await inspect(maria, "narrow friends", { scrolls: true });

  await maria.follow("Picas");
  await addGuests(server, maria, { Cora: [{ type: "seek", terms: TERMS }] });
  await rival.page.getByLabel("The start of").fill("MARÍ");
  await rival.press("Search");
  await rival.follow(/^María/);
  await rival.press("Challenge");
  await rival.press("Send the challenge");
  await expect(maria.button(es["challenge.accept"])).toBeVisible();
  await expect(maria.page.getByText("1 en espera")).toBeVisible();
  await inspect(maria, "narrow full lobby", { scrolls: true });
  await rival.visit("/friends");
  await rival.page.getByRole("radio", { name: "Hidden" }).check();
  await expect(maria.page.getByText(es["friends.away"])).toBeVisible();

  await maria.visit(`/u/${idOf(await rival.token())}`);
  await inspect(maria, "narrow rival's profile", { scrolls: true });
  await maria.press(`${es["blocks.add"]}: ${LONG_NAME}`);
  await expect(maria.page.getByText(es["relation.blocked"])).toBeVisible();
  await expect(maria.page.locator(".challenge")).toBeEmpty();
  await maria.visit("/friends");
  await maria.press(`${es["blocks.remove"]}: ${LONG_NAME}`);
  await expect(maria.button(es["challenge.accept"])).toBeVisible();
});

clusterTest(
  "without a database, phrases work and the rest is hidden",
  ONCE,
  async ({ ana, openPlayer }) => {
    const beto = await openPlayer("Beto", NARROW);
    await expect(ana.page.getByRole("link", { name: /^Learn in a minute/ })).toBeVisible();
    await expect(ana.page.getByText(/Daily code|Friends/)).toHaveCount(0);
    await ana.offer();
    await beto.press(new RegExp(`^${es["offers.accept"]}: `));
    const heard = await beto.recordToasts();
    async function say(phrase) {
      await ana.press("Phrases");
      await ana.press(phrase);
      await expect(ana.page.locator(".toasts")).toHaveText(`You said: ${phrase}`);
    }
    async function chooseAsBeto(key) {
      await beto.press(es["match.say"]);
      await beto.page.getByRole("radio", { name: es[key] }).check();
      await inspect(beto, "narrow phrases");
      await beto.page.keyboard.press("Escape");
    }
    await say("Good luck!");
    await expect.poll(heard).toBe("Ana dice: ¡Suerte!");
    await chooseAsBeto("phrases.muted");
    await say("Oops!");
    await ana.resign();
    await expect(beto.result).toBeVisible();
    await chooseAsBeto("phrases.shown");
    await say("Good game!");
    await expect.poll(heard).toBe("Ana dice: ¡Suerte!\nAna dice: ¡Buena partida!");
    await expect(ana.page.locator(".rivalry")).toHaveCount(0);
  },
);
