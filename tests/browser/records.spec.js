import { readFileSync } from "node:fs";
import { ONCE, expect, test } from "./support/fixtures.js";
import { LONG_NAME, inspect } from "./support/inspect.js";
import { inOrder } from "./support/player.js";
import { PASSWORD, SMALL_SITE, accountToken, playRated } from "./support/records.js";

test.use({ flags: SMALL_SITE });

test.describe(() => {
  test.use({ failedRequests: true });

  test("a guest registers, keeps their match, and looks after their data", async ({
    ana,
    openPlayer,
  }) => {
    await ana.button("Play a bot").click();
    await ana.page.getByRole("dialog").getByRole("button").last().click();
    await ana.resign();
    await ana.button("Settings: Ana").click();
    await ana.follow("Sign up or log in");
    await ana.fillIn({ Name: "<b>Añá</b>", Password: "short" }, "Create the account");
    await expect(ana.page.getByText("Use 8 to 256 characters")).toBeVisible();
    await inspect(ana, "registering", { scrolls: true });
    await ana.fillIn({ Password: PASSWORD }, "Create the account");
    await ana.button("Settings: <b>Añá</b>").click();
    await ana.follow("Your profile");
    await expect(ana.page.getByRole("heading", { level: 1 })).toHaveText("<b>Añá</b>");
    await expect(ana.page.locator(".played")).toContainText(["Easy bot"]);
    const profile = ana.path;

    const other = await openPlayer(null, { path: "/account" });
    await other.page.getByRole("radio", { name: "Yes" }).check();
    await other.fillIn({ Name: "<b>añá</b>", Password: "wrong horse" }, "Log in");
    await expect(other.page.getByText("No account has that name and password.")).toBeVisible();
    await other.fillIn({ Password: PASSWORD }, "Log in");
    await expect(other.button("Settings: <b>Añá</b>")).toBeVisible();

    await ana.visit("/account");
    const toasts = await ana.recordToasts();
    await ana.fillIn(
      { Password: PASSWORD, "New password": "another horse" },
      "Change the password",
    );
    await expect.poll(toasts).toBe("Your password has been changed.");
    await expect(other.button(/^Settings: Guest/)).toBeVisible();
    await inspect(ana, "account", { scrolls: true });

    const download = ana.page.waitForEvent("download");
    await ana.button("Download it").click();
    const data = JSON.parse(readFileSync(await (await download).path(), "utf8"));
    expect([data.profile.player.name, data.matches.length]).toEqual(["<b>Añá</b>", 1]);

    await ana.button("Delete my data").click();
    await expect(ana.page.getByRole("dialog")).toBeVisible();
    await inspect(ana, "deleting", { scrolls: true });
    await ana.fillIn({ Password: "another horse" }, "Delete for good");
    await expect(ana.button(/^Settings: Guest/)).toBeVisible();
    await ana.visit(profile);
    await expect(ana.page.getByText("No such player")).toBeVisible();
  });
});

test("a rated match moves a rating, which the profile and the leaderboard show", async ({
  server,
  openPlayer,
}) => {
  const tokens = [await accountToken(server, "Ana"), await accountToken(server, LONG_NAME)];
  const [ana, rival] = [
    await openPlayer("Ana", { token: tokens[0] }),
    await openPlayer("W", { token: tokens[1] }),
  ];
  for (const player of [ana, rival]) {
    await player.page.getByRole("radio", { name: "Rated" }).check();
    await player.press(/^Play now/);
  }
  await expect(ana.page.locator(".match-bar")).toContainText("Rated");
  await expect(ana.rival.root.getByRole("img", { name: "Registered player" })).toBeVisible();
  await inspect(ana, "a rated match");
  for (const player of [ana, rival]) await player.choose("12345");
  for (const player of await inOrder(ana, rival)) await player.guess("67890");
  await rival.resign();
  await expect(ana.result).toContainText(/Your rating: 1\d{3} \(\+\d+\)/);
  await inspect(ana, "a rated result");

  await rival.page.close();
  await ana.visit("/rules");
  await ana.page.evaluate(playRated, { tokens, losers: [..."110111011011101101111"].map(Number) });
  await ana.visit("/");
  await ana.follow("Leaderboard");
  await expect(ana.page.locator(".leader")).toContainText(["Ana", LONG_NAME]);
  await inspect(ana, "leaderboard", { scrolls: true });
  await ana.follow(/^Ana/);
  await expect(ana.page.getByText("17 wins · 5 losses")).toBeVisible();
  await expect(
    ana.page.getByRole("img", { name: /^The rating went from 1500 to 1\d{3}/ }),
  ).toBeVisible();
  await expect(ana.page.locator(".played")).toHaveCount(20);
  await inspect(ana, "profile", { scrolls: true });
  await ana.button("Show more").click();
  await expect(ana.page.locator(".played")).toHaveCount(22);
  await expect(ana.button("Show more")).toBeHidden();

  const beto = await openPlayer("Beto", { path: ana.path, locale: "es-AR" });
  await expect(beto.page.getByText("17 victorias · 5 derrotas")).toBeVisible();
  await inspect(beto, "perfil", { scrolls: true });
});

test.describe(() => {
  test.use({ flags: { "--retention": "1ms" }, failedRequests: true });

  test("an old match and its review open from the database", ONCE, async ({ server, ana }) => {
    await ana.button("Play a bot").click();
    await ana.page.getByRole("dialog").getByRole("button").last().click();
    await ana.choose("12345");
    await ana.guess("99999");
    await ana.resign();
    const status = async () =>
      (await fetch(`${server.url}/api/v1/matches/${ana.path.slice(3)}/rematch`)).status;
    await expect.poll(status).toBe(404);
    await server.kill();
    await server.start();
    await ana.page.reload();
    await expect(ana.result).toContainText("You lost");
    await expect(ana.button("Rematch")).toBeHidden();
    await ana.follow("Review");
    await expect(ana.page.locator(".verdict").first()).toContainText("Took");
  });
});
