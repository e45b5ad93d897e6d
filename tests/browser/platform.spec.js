import { ONCE, test as base, expect } from "./support/fixtures.js";
import { Platform } from "./support/platform.js";
import { pair } from "./support/player.js";

const test = base.extend({
  platform: async ({}, use) => {
    const platform = new Platform();
    await platform.open();
    await use(platform);
    platform.close();
  },
  flags: ({ platform }, use) => use({ ...platform.flags, "--no-guests": [], "--no-passwords": [] }),
});

test.use({ failedRequests: true, locale: "en-GB" });

const settings = (frame, name) => frame.getByRole("button", { name: `Settings: ${name}` });

test(
  "a host platform frames the page, and logs its user in",
  ONCE,
  async ({ page, platform, server }) => {
    const frame = page.frameLocator("iframe");
    await page.goto(platform.framing(server.url));
    await expect(
      frame.getByText("open Picas from the site where you have your account"),
    ).toBeVisible();
    const address = platform.framing(`${server.url}/${platform.fragment("Lucía")}`);
    await page.goto(address);
    await expect(settings(frame, "Lucía")).toBeVisible();
    expect(await frame.locator("html").evaluate(() => location.hash)).toBe("");

    await page.route("**/platform-tokens", (route) =>
      route.fulfill({ status: 503, json: { code: "unavailable" } }),
    );
    await page.reload();
    await expect(settings(frame, "Lucía")).toBeVisible();

    const refusal = page.waitForEvent("console", (message) =>
      message.text().includes("frame-ancestors"),
    );
    await page.goto(address.replace("127.0.0.1", "localhost"));
    await refusal;
  },
);

test(
  "a frame follows a change of its fragment to another user",
  ONCE,
  async ({ page, platform, server }) => {
    const frame = page.frameLocator("iframe");
    await page.goto(platform.framing(`${server.url}/${platform.fragment("Lucía")}`));
    await expect(settings(frame, "Lucía")).toBeVisible();
    for (const name of ["Mateo", "Lucía"]) {
      const src = `${server.url}/${platform.fragment(name)}`;
      await page.locator("iframe").evaluate((iframe, src) => (iframe.src = src), src);
      await expect(settings(frame, name)).toBeVisible();
      expect(await frame.locator("html").evaluate(() => location.hash)).toBe("");
    }
  },
);

test(
  "an expired token never falls back to the device's earlier user",
  ONCE,
  async ({ openPlayer, platform }) => {
    const device = await openPlayer(null, { path: `/${platform.fragment("Lucía")}` });
    await device.expectToBe("Lucía");
    const heading = device.page.getByRole("heading", { name: "Please log in again" });
    await device.visit(`/leaderboard${platform.fragment("Mateo", 1)}`);
    await expect(heading).toBeVisible();
    await device.page.reload();
    await expect(heading).toBeVisible();
    await expect(device.page.getByText("Lucía")).toHaveCount(0);

    await device.visit(`/${platform.fragment("Mateo")}`);
    await device.expectToBe("Mateo");
  },
);

test(
  "what one user has typed does not pass to the next",
  ONCE,
  async ({ openPlayer, platform }) => {
    const [lucia, mateo] = [
      await openPlayer(null, { path: `/${platform.fragment("Lucía")}` }),
      await openPlayer(null, { path: `/${platform.fragment("Mateo")}` }),
    ];
    await pair(lucia, mateo);
    await lucia.page.keyboard.type("135");
    for (const [name, typed] of [
      ["Lucía", "1 3 5"],
      ["Mateo", ""],
    ]) {
      await Promise.all([
        lucia.page.waitForEvent("load"),
        lucia.visit(lucia.path + platform.fragment(name)),
      ]);
      await lucia.expectToBe(name);
      await expect(lucia.entry).toHaveValue(typed);
    }
  },
);
