// Every tab of a device shows, and acts as, the same player.

import { ONCE, expect, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";
import { pair } from "./support/player.js";
import { PASSWORD, accountToken, logIn } from "./support/records.js";

test.use({ failedRequests: true });

const GUEST = /Guest \d+/;

const statusOf = async (server, token) => (await server.call("GET", "me", token)).status;

test("a tab follows when another becomes a different player", ONCE, async ({ ana, server }) => {
  await accountToken(server, "Eva");
  await ana.visit("/account");
  await ana.press("Delete my data");
  const second = await ana.openTab("/account");
  await logIn(second, "Eva");
  await ana.expectToBe("Eva");
  await expect(ana.page.getByRole("dialog")).toHaveCount(0);
  await expect(ana.page.locator(".records-head")).toContainText("Eva");
});

test(
  "a tab that has not heard of the change acts only as its own player",
  ONCE,
  async ({ ana, server }) => {
    const eva = (await (await server.call("POST", "guests", null, { name: "Eva" })).json()).token;
    await ana.visit("/account");
    await ana.expectToBe("Ana");
    const own = await ana.token();
    // A page gets no `storage` event for its own write, just as a frozen one gets none for another's.
    await ana.page.evaluate((token) => (localStorage["picas.token"] = JSON.stringify(token)), eva);
    await ana.press("Delete my data");
    await ana.press("Delete for good");
    await expect.poll(() => statusOf(server, own)).toBe(401);
    expect(await statusOf(server, eva)).toBe(200);
    await ana.expectToBe("Eva");
  },
);

test(
  "logging out ends the login in every tab, and forgets the name",
  ONCE,
  async ({ ana, openPlayer }) => {
    await ana.rename("Anita");
    await ana.visit("/account");
    await ana.fillIn({ Name: "Anita", Password: "correct horse" }, "Create the account");
    await ana.press("I have saved it");
    const laptop = await openPlayer(null, { path: "/account" });
    await logIn(laptop, "Anita");
    await laptop.expectToBe("Anita");

    const tab = await ana.openTab("/account");
    await tab.expectToBe("Anita");
    const token = await tab.token();
    await tab.press("Log out");
    for (const each of [ana, tab]) await each.expectToBe(GUEST);
    expect(await ana.button(/^Settings/).textContent()).toBe(
      await tab.button(/^Settings/).textContent(),
    );
    const me = await tab.page.request.get(`${tab.link.url}/api/v1/me`, {
      headers: { authorization: `Bearer ${token}` },
    });
    expect(me.status()).toBe(401);
    expect(await ana.page.evaluate(() => JSON.stringify(localStorage))).not.toContain("Anita");
    await laptop.page.reload();
    await laptop.expectToBe("Anita");
  },
);

test("logging out everywhere reaches another device", ONCE, async ({ openPlayer, server }) => {
  const phone = await openPlayer("Ana", { token: await accountToken(server, "Ana") });
  const laptop = await openPlayer(null, { path: "/account" });
  await logIn(laptop, "Ana");
  await laptop.expectToBe("Ana");
  await laptop.visit("/account");
  await laptop.press("Log out everywhere");
  await expect(phone.page.locator(".toasts")).toHaveText("You have been logged out.");
  for (const device of [phone, laptop]) await device.expectToBe(GUEST);
});

test(
  "without a network, logging out says that it has failed",
  ONCE,
  async ({ openPlayer, server }) => {
    const ana = await openPlayer("Ana", {
      token: await accountToken(server, "Ana"),
      path: "/account",
    });
    await expect(ana.button("Download it")).toBeVisible();
    ana.link.cut();
    await ana.press("Log out");
    await expect(ana.page.locator(".toasts")).toContainText("nothing was sent");
    expect(await statusOf(server, await ana.token())).toBe(200);
  },
);

test("logging out during a match asks first", async ({ openPlayer, server, beto }) => {
  const ana = await openPlayer("Ana", { token: await accountToken(server, "Ana") });
  await pair(ana, beto);
  await ana.press("Settings: Ana");
  await ana.follow("Your account");
  await ana.press("Log out");
  await expect(ana.page.getByRole("dialog")).toContainText("Leave your match?");
  await inspect(ana, "logging out during a match", { scrolls: true });
  await ana.press("Keep playing");
  expect(await statusOf(server, await ana.token())).toBe(200);

  await ana.press("Log out everywhere");
  await ana.page.getByRole("dialog").getByRole("button", { name: "Log out everywhere" }).click();
  await ana.expectToBe(GUEST);
  await expect(beto.status).toContainText("to return or forfeit: Ana");
});

test(
  "a guest is the same after a time in which guests were not allowed",
  ONCE,
  async ({ ana, server }) => {
    await ana.expectToBe("Ana");
    await server.kill();
    await server.start({ "--no-guests": [] });
    await ana.page.reload();
    await expect(ana.page.getByRole("heading", { name: "Sign up or log in" })).toBeVisible();
    await server.kill();
    await server.start();
    await ana.page.reload();
    await ana.expectToBe("Ana");
  },
);

test(
  "a new name reaches the other tabs, and an offer that is open",
  ONCE,
  async ({ ana, beto }) => {
    const tab = await ana.openTab();
    await tab.expectToBe("Ana");
    await ana.offer();
    await expect(tab.offers).toContainText("Your offer");
    await expect(beto.offers.getByRole("heading")).toHaveText("Ana");
    await ana.rename("Anita");
    await tab.expectToBe("Anita");
    await expect(beto.offers.getByRole("heading")).toHaveText("Anita");
    await tab.press(/^Cancel/);
    for (const { offers } of [ana, beto]) await expect(offers).toHaveCount(0);
  },
);

test(
  "a new password keeps the device's other tabs logged in",
  ONCE,
  async ({ openPlayer, server }) => {
    const ana = await openPlayer("Ana", {
      token: await accountToken(server, "Ana"),
      path: "/account",
    });
    const tab = await ana.openTab();
    await tab.expectToBe("Ana");
    // The answer is held back until the other tab has found its token refused twice.
    await ana.page.route("**/me/password", async (route) => {
      const refusal = () => tab.page.waitForResponse("**/api/v1/me");
      const [response] = await Promise.all([route.fetch(), refusal().then(refusal)]);
      await route.fulfill({ response });
    });
    await ana.fillIn(
      { Password: PASSWORD, "New password": "another horse" },
      "Change the password",
    );
    await expect(ana.page.locator(".toasts")).toHaveText("Your password has been changed.");
    await tab.offer();
    await tab.expectToBe("Ana");
  },
);

test(
  "a tab that was elsewhere during a logout forgets its recovery code",
  ONCE,
  async ({ ana }) => {
    await ana.visit("/account");
    await ana.fillIn({ Name: "Ana", Password: PASSWORD }, "Create the account");
    await expect(ana.page.locator(".recovery")).toBeVisible();
    await ana.page.goto("about:blank");
    const tab = await ana.openTab("/account");
    await tab.press("Log out");
    await tab.expectToBe(GUEST);
    await ana.page.goBack();
    await ana.expectToBe(GUEST);
    expect(await ana.page.evaluate(() => sessionStorage["picas.recovery-code"])).toBe("null");
  },
);
