import { connect, addGuests } from "./support/guests.js";
import { ONCE, clusterTest, expect, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";
import { begin, pair } from "./support/player.js";

const SPANISH = { locale: "es-CO" };

test.use({ failedRequests: true });

clusterTest(
  "maintenance shows the operator's notice, and stops only new matches",
  ONCE,
  async ({ ana, beto, openPlayer, server: cluster }) => {
    const [first] = await begin(ana, beto, "12345");
    const eva = await openPlayer("Eva", SPANISH);
    const notice = eva.page.locator(".maintenance");
    const words = `<img src=x> {name} ${"W".repeat(180)}`;
    await cluster.operate("maintenance", "on", "--notice", words);
    await expect(notice).toContainText("En mantenimiento");
    await expect(notice.locator("q")).toHaveText(words);
    await inspect(eva, "maintenance", { scrolls: true });
    await expect(eva.button(/^Jugar ya/)).toBeDisabled();
    await eva.press("Crear una oferta");
    await eva.press("Publicar la oferta");
    await expect(eva.page.getByRole("dialog")).toContainText("Estamos en mantenimiento");

    await first.guess("12345");
    await ana.press("Rematch");
    const toasts = await beto.recordToasts();
    await beto.press("Accept rematch");
    await expect.poll(toasts).toContain("We are under maintenance");

    await cluster.operate("maintenance", "on");
    await expect(notice.locator("q")).toHaveCount(0);
    await expect(notice).toContainText("En mantenimiento");
    await cluster.operate("maintenance", "off");
    await expect(notice).toBeEmpty();
    await beto.press("Accept rematch");
    await expect(ana.status).toHaveText("Choose your secret");
  },
);

test.describe(() => {
  test.use({ flags: { "--max-matches": "1" } });

  test("a server with no room for a match says so", ONCE, async ({ ana, beto, openPlayer }) => {
    await pair(ana, beto);
    const eva = await openPlayer("Eva", SPANISH);
    // The lobby learns that the server is full in the same update that reports the match.
    await expect(eva.page.getByText("2 jugando")).toBeVisible();
    await eva.press("Jugar con un bot");
    await eva.press("Empezar la partida");
    await expect(eva.page.getByRole("dialog")).toContainText("El servidor está lleno.");
  });
});

test.describe(() => {
  // Nine sockets are open to anyone, and the tenth is reserved for a player in a match.
  test.use({ flags: { "--max-sockets": "10" } });

  test(
    "a newcomer to a full node is told, waits a good while, and gets in",
    ONCE,
    async ({ ana, openPlayer, server }) => {
      await expect(ana.button("Settings: Ana")).toBeVisible();
      const guests = Array.from({ length: 8 }, (_, at) => [`Extra ${at}`, [{ type: "unseek" }]]);
      await addGuests(server, ana, Object.fromEntries(guests));
      const eva = await openPlayer("Eva", { ...SPANISH, path: null });
      await eva.page.addInitScript(() => {
        window.tries = [];
        window.WebSocket = class extends WebSocket {
          constructor(url) {
            super(url);
            window.tries.push(performance.now());
          }
        };
      });
      await eva.visit("/");
      await expect(eva.banner).toContainText("El servidor está lleno.");

      await ana.page.close();
      await expect(eva.button("Ajustes: Eva")).toBeVisible();
      await expect(eva.banner).toBeEmpty();
      const [first, second] = await eva.page.evaluate(() => window.tries);
      expect(second - first).toBeGreaterThan(4_000);
    },
  );
});

test.describe(() => {
  test.use({ flags: { "--max-sockets": "1" } });

  test("a refused handshake is told from a lost signal", ONCE, async ({ ana, openPlayer }) => {
    await expect(ana.button("Settings: Ana")).toBeVisible();
    const beto = await openPlayer("Beto");
    await expect(beto.banner).toContainText("The server can’t take you just now.");
    beto.link.cut();
    await expect(beto.banner).toHaveText("Connecting…");

    await ana.page.close();
    beto.link.restore();
    await expect(beto.button("Settings: Beto")).toBeVisible();
    await expect(beto.banner).toBeEmpty();
  });
});

test("a player with too many tabs is told to close some", ONCE, async ({ ana }) => {
  await expect(ana.button("Settings: Ana")).toBeVisible();
  const token = await ana.page.evaluate(() => JSON.parse(localStorage["picas.token"]));
  await ana.page.evaluate(connect, Array(15).fill({ token, commands: [{ type: "unseek" }] }));
  const tab = await ana.page.context().newPage();
  await tab.goto(ana.link.url);
  await expect(tab.locator(".banner")).toContainText("too many of your tabs");
});

test("an address that has made too many guests keeps trying", ONCE, async ({ openPlayer }) => {
  const ana = await openPlayer(null, { path: null });
  await ana.page.route("**/api/v1/guests", (route) =>
    route.fulfill({ status: 429, json: { code: "rate_limited" } }),
  );
  await ana.visit("/");
  await expect(ana.banner).toContainText("The server can’t take you just now.");
  await ana.page.unrouteAll();
  await ana.page.evaluate(() => dispatchEvent(new Event("online")));
  await expect(ana.button(/^Settings: Guest/)).toBeVisible();
});
