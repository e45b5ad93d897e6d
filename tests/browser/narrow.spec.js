import { ONCE, expect, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";
import { SMALL_SITE, PASSWORD, accountToken, playRated } from "./support/records.js";
import { NARROW, es, startingWith } from "./support/spanish.js";

test.use({ flags: SMALL_SITE });

const NAMES = ["María Fernanda", "Juan Sebastián"];

const look = (player, screen, scrolls = true) => inspect(player, `narrow ${screen}`, { scrolls });

test("a match fits a narrow phone, with whole names", ONCE, async ({ openPlayer, server }) => {
  const players = [];
  for (const name of NAMES)
    players.push(await openPlayer(name, { ...NARROW, token: await accountToken(server, name) }));
  const [maria, juan] = players;
  await maria.press(es["lobby.offer"]);
  for (const key of ["terms.totals", "terms.rated"])
    await maria.page.getByRole("dialog").getByRole("radio", { name: es[key] }).check();
  await look(maria, "terms");
  await maria.press(es["form.offer"]);
  await expect(juan.offers).toHaveCount(1);
  await look(maria, "own offer");
  await juan.press(new RegExp(`^${es["offers.accept"]}: `));
  await expect(maria.status).toHaveText(es["turn.choose"]);
  await look(maria, "choosing", false);
  for (const player of players) {
    await player.enter("11234");
    await expect(player.entry).toHaveAccessibleName(es["entry.guess"]);
  }

  await expect(maria.page.locator(".next:visible")).toHaveCount(1);
  if ((await maria.status.textContent()) !== es["turn.yours"]) players.reverse();
  for (const digits of ["56789", "12567"]) {
    for (const player of players) {
      await expect(player.status).toHaveText(es["turn.yours"]);
      await player.enter(digits);
      await expect(player.own.rows.last()).toContainText(digits);
    }
  }
  await look(players[0], "playing", false);
  const eva = await openPlayer("Eva", { ...NARROW, path: maria.path });
  await expect(eva.own.rows).toHaveCount(2);
  await look(eva, "watching", false);
  await eva.visit("/");
  await eva.showList(es["lists.live"]);
  await expect(eva.page.locator(".live")).toHaveCount(1);
  await look(eva, "lobby");

  await players[0].enter("11234");
  await juan.press(es["rematch.ask"]);
  await expect(maria.button(es["rematch.accept"])).toBeVisible();
  await look(maria, "result", false);
  for (const [place, player] of players.entries()) {
    await player.follow(es["result.review"]);
    await player.page.locator(".timeline summary").click();
    await expect(player.page.locator(".verdict")).toHaveCount(5);
    await look(player, `review of the ${place ? "loser" : "winner"}`);
  }
});

test("the other screens fit a narrow phone", ONCE, async ({ openPlayer, server }) => {
  const eva = await openPlayer(null, NARROW);
  await eva.press(startingWith("quick.standard"));
  await expect(eva.button(es["quick.cancel"])).toBeVisible();
  await look(eva, "seeking");
  await eva.press(es["quick.cancel"]);
  await eva.press(es["filter.toggle"]);
  await look(eva, "filters");
  await eva.press(es["lobby.invite"]);
  await eva.press(es["form.invite"]);
  await expect(eva.button(es["invite.cancel"])).toBeVisible();
  await look(eva, "invitation");
  await eva.follow(es["nav.rules"]);
  await expect(eva.page.locator(".example")).toHaveCount(3);
  await look(eva, "rules");
  await eva.press(startingWith("settings.title"));
  await look(eva, "settings");

  await eva.follow(es["account.enter"]);
  await eva.page.getByLabel(es["account.choosePassword"]).fill("12345678");
  await look(eva, "signing up");
  await eva.fillIn(
    { [es["account.name"]]: NAMES[0], [es["account.password"]]: PASSWORD },
    es["account.register"],
  );
  await expect(eva.page.locator(".recovery")).toBeVisible();
  const tokens = [await eva.token(), await accountToken(server, NAMES[1])];
  await eva.visit("/account");
  await expect(eva.button(es["account.export"])).toBeVisible();
  await look(eva, "account");

  await eva.page.goto("about:blank");
  const visitor = await openPlayer(null, { ...NARROW, path: "/rules" });
  await visitor.page.evaluate(playRated, { tokens, losers: [1, 1, 0, 1, 1] });
  await expect(async () => {
    await visitor.visit("/leaderboard");
    await expect(visitor.page.locator(".leader")).toHaveCount(2, { timeout: 2_000 });
  }).toPass();
  await look(visitor, "leaderboard");
  await visitor.follow(new RegExp(`^${NAMES[0]}`));
  await expect(visitor.page.locator(".graph")).toBeVisible();
  await look(visitor, "profile");
});
