import { ONCE, expect, test } from "./support/fixtures.js";
import { inOrder } from "./support/player.js";
import { PASSWORD } from "./support/records.js";

const BASE = "/games/picas";

test.use({ flags: { "--base-path": BASE } });

test("two players play, review and register under a prefix", ONCE, async ({ openPlayer }) => {
  const ana = await openPlayer(null, { path: BASE });
  const beto = await openPlayer(null, { path: null });
  const outside = [];
  for (const { page } of [ana, beto]) {
    const note = (from) =>
      new URL(from.url()).pathname.startsWith(BASE) || outside.push(from.url());
    page.on("request", note).on("websocket", note);
  }

  await ana.offer({ invite: true });
  const link = new URL(await ana.page.getByLabel("Invitation link").inputValue());
  expect(link.pathname).toMatch(`${BASE}/`);
  await beto.visit(link.pathname);
  await beto.button("Accept and play").click();
  await ana.choose("12345");
  await beto.choose("12345");
  await ana.page.reload();
  const [first, second] = await inOrder(ana, beto);
  expect(first.path).toMatch(new RegExp(`^${BASE}/m/`));
  await first.guess("12345");
  await expect(first.result).toContainText("You won");

  await second.follow("Review");
  await expect(second.page.locator(".verdict")).toHaveCount(1);
  await second.page.goBack();
  await expect(second.result).toContainText("cracked your secret");
  await ana.visit(`${BASE}/account`);
  await ana.fillIn({ Name: "Ana", Password: PASSWORD }, "Create the account");
  await ana.expectToBe("Ana");
  expect(ana.path).toBe(`${BASE}/`);

  const links = await ana.page.locator("a[href]").evaluateAll((all) => all.map((a) => a.pathname));
  expect([...outside, ...links.filter((path) => !path.startsWith(BASE))]).toEqual([]);
  expect((await ana.page.context().cookies()).map(({ path }) => path)).toEqual([`${BASE}/api/v1`]);
  // Another server on this origin must not share the player's token.
  const keys = await ana.page.evaluate(() => Object.keys(localStorage));
  expect(keys).toContain(`picas${BASE}.token`);
  expect(keys).not.toContain("picas.token");
});
