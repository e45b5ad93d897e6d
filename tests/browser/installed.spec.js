// Picas as an app on the home screen.

import { ONCE, expect, test } from "./support/fixtures.js";
import { inOrder } from "./support/player.js";

const BASE = "/games/picas";
const INSTALLED = { path: `${BASE}/`, serviceWorkers: "allow" };

test.use({ flags: { "--base-path": BASE }, failedRequests: true });

const awaitWorker = ({ page }) =>
  expect.poll(() => page.evaluate(() => !!navigator.serviceWorker.controller)).toBe(true);

test("it installs under a prefix, and opens without a network", ONCE, async ({ openPlayer }) => {
  const ana = await openPlayer(null, INSTALLED);
  const devTools = await ana.page.context().newCDPSession(ana.page);
  const { errors, data } = await devTools.send("Page.getAppManifest");
  const manifest = JSON.parse(data);
  expect([errors, manifest.start_url, manifest.scope]).toEqual([[], `${BASE}/`, `${BASE}/`]);
  for (const { src, sizes } of manifest.icons) {
    const png = await (await ana.page.request.get(ana.link.url + src)).body();
    expect(`${png.readUInt32BE(16)}x${png.readUInt32BE(20)}`).toBe(sizes);
  }
  await awaitWorker(ana);
  await devTools.send("Network.clearBrowserCache");
  ana.link.cut();
  await ana.page.context().setOffline(true);
  await ana.page.reload();
  await expect(ana.button(/^Play now/)).toBeVisible();
  // A page from a worker is not told of the emulated network until that changes.
  for (const isOffline of [false, true]) await ana.page.context().setOffline(isOffline);
  await expect(ana.banner).toContainText("You are offline.");
  ana.link.restore();
  await ana.page.context().setOffline(false);
  await ana.expectToBe(/Guest/);
});

test("a new worker is taken up only after the match", ONCE, async ({ openPlayer, server }) => {
  const ana = await openPlayer(null, INSTALLED);
  const features = ana.page.locator("meta[name=features]");
  await awaitWorker(ana);
  await ana.playBot();
  await ana.page.evaluate(() =>
    navigator.serviceWorker.addEventListener("controllerchange", () => (window.isReplaced = true)),
  );
  await server.kill();
  // A change of settings makes a new worker, as a new release does.
  await server.start({ "--no-passwords": [] });
  await expect.poll(() => ana.page.evaluate(() => window.isReplaced)).toBe(true);
  await ana.choose("12345");
  await ana.resign();
  await expect(features).toHaveAttribute("content", /passwords/);
  await ana.follow("Go to the lobby");
  await expect(features).not.toHaveAttribute("content", /passwords/);
  await expect(ana.button(/^Play now/)).toBeVisible();
});

test(
  "a hidden tab shows a rival and a turn in its title and a notification",
  ONCE,
  async ({ openPlayer }) => {
    const [ana, beto] = [
      await openPlayer(null, { ...INSTALLED, path: null }),
      await openPlayer(null, { path: `${BASE}/` }),
    ];
    // A headless browser neither hides a tab nor shows notifications, so the page is told that it does.
    await ana.page.addInitScript(() => {
      window.shown = [];
      Object.defineProperty(document, "hidden", { get: () => !!window.isHidden });
      window.Notification = {
        requestPermission: async () => (Notification.permission = "granted"),
      };
      ServiceWorkerRegistration.prototype.showNotification = async (text) =>
        window.shown.push(text);
    });
    await ana.visit(`${BASE}/`);
    await awaitWorker(ana);
    await ana.press(/^Settings: ./);
    await ana.page.getByRole("radio", { name: "Notify", exact: true }).check();
    await ana.page.keyboard.press("Escape");
    await ana.press(/^Play now/);
    await ana.page.evaluate(() => (window.isHidden = true));
    await beto.press(/^Play now/);
    await expect(ana.page).toHaveTitle("● A rival was found · Picas");
    for (const player of [ana, beto]) await player.choose("12345");
    if ((await inOrder(ana, beto))[0] === beto) await beto.guess("99999");
    await expect(ana.page).toHaveTitle("● Your turn · Picas");
    await expect
      .poll(() => ana.page.evaluate(() => window.shown))
      .toEqual(["A rival was found", "Your turn"]);
  },
);
