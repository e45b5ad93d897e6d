import { once } from "node:events";
import { createServer } from "node:http";
import { Portal, flagsFor } from "../../examples/portal/portal.js";
import { ONCE, test as base, expect } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";
import { OPERATOR_KEY, WEBHOOK_SECRET } from "./support/server.js";

const test = base.extend({
  site: async ({}, use) => {
    const site = createServer();
    await once(site.listen(0, "127.0.0.1"), "listening");
    await use(Object.assign(site, { url: `http://127.0.0.1:${site.address().port}` }));
    site.close().closeAllConnections();
  },
  flags: ({ site }, use) => use({ ...flagsFor(site.url), "--no-guests": [], "--no-passwords": [] }),
});

test.use({
  failedRequests: true,
  viewport: { width: 400, height: 800 },
  isMobile: false,
  hasTouch: false,
});

test("two users play through the example portal", ONCE, async ({ openPlayer, server, site }) => {
  const portal = new Portal({
    url: site.url,
    picas: server.url,
    operatorKey: OPERATOR_KEY,
    webhookSecret: WEBHOOK_SECRET,
  });
  site.on("request", (request, response) => portal.serve(request, response));
  const [lucia, mateo] = [
    await openPlayer(null, { path: null }),
    await openPlayer(null, { path: null }),
  ];
  const frame = ({ page }) => page.frameLocator("iframe");
  const press = (user, name) => frame(user).getByRole("button", { name, exact: true }).click();
  const events = ({ page }) => page.locator("#events li");
  const logIn = (user, name) => user.fillIn({ "Your name": name }, "Log in");

  await lucia.page.goto(site.url);
  await logIn(lucia, "Lucía");
  await expect(events(lucia)).toHaveText(["ready Lucía"]);
  await expect(frame(lucia).locator(".brand")).toHaveText("Club Toro");
  await expect(lucia.page.locator("#online")).toHaveText("Online: 1");
  await press(lucia, "Invite a friend");
  await frame(lucia).getByRole("dialog").getByRole("button").last().click();
  const link = await frame(lucia).getByRole("textbox").inputValue();
  expect(link).toMatch(new RegExp(`^${site.url}/\\?page=/o/\\w+$`));

  // The bare address leads back in too.
  await mateo.page.goto(server.url + new URL(link).searchParams.get("page"));
  await expect(mateo.page).toHaveTitle("Club Toro");
  await expect(mateo.page.getByRole("link", { name: "Log in with your account" })).toHaveCSS(
    "background-color",
    /^rgb\(1[6-9]\d, 2\d, [789]\d\)/,
  );
  await inspect(mateo, "host login");
  await mateo.follow("Log in with your account");
  await logIn(mateo, "Mateo");
  await frame(mateo)
    .getByRole("button", { name: /^Accept/ })
    .click();
  await press(mateo, "Resign");
  await frame(mateo).getByRole("dialog").getByRole("button").last().click();
  await expect(events(lucia)).toHaveText(["ready Lucía", "match_started", "match_ended resigned"]);

  await lucia.fillIn({ Rival: "Nuria" }, "Arrange a match");
  await expect(events(lucia)).toHaveCount(4);
  await expect(frame(lucia).getByText(/ min.* to arrive or forfeit: Nuria/)).toBeVisible();
  await lucia.page.getByLabel("Language").selectOption("es");
  await lucia.page.getByLabel("Theme").selectOption("dark");
  await expect(frame(lucia).locator("html[lang=es][data-theme=dark]")).toContainText(
    "Elige tu secreto",
  );
  if (process.env.SCREENSHOTS)
    await lucia.page.screenshot({ path: `${process.env.SCREENSHOTS}/portal.png`, fullPage: true });
  await lucia.press("Cancel it");
  await expect(lucia.page.locator("#results li")).toHaveText([
    "match.ended, Lucía v Mateo, resigned",
    "match.ended, Lucía v Nuria, cancelled, club night",
  ]);

  const token = await frame(mateo)
    .locator("html")
    .evaluate(() => JSON.parse(localStorage["picas.token"]));
  await server.call("POST", "me/logout", token, { everywhere: true });
  await expect(events(mateo).nth(3)).toHaveText("token_needed");
  await expect(events(mateo).nth(4)).toHaveText("ready Mateo");
});
