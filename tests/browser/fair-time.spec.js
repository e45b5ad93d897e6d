import { ONCE, expect, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";
import { pair } from "./support/player.js";

const SPANISH = { locale: "es-CO" };

test.use({ failedRequests: true });

/**
 * Intercepts a page's socket, because the real server cannot be made to give a chosen credit.
 * Returns a function that sends `clocks` events to the page.
 */
async function creditSender({ page }) {
  let socket;
  let view;
  await page.routeWebSocket(/./, (client) => {
    socket = client;
    client.connectToServer().onMessage((frame) => {
      const message = JSON.parse(frame);
      view = message.view ?? view;
      // A busy machine can cause real credits, which would mix with the test's own.
      if (message.type !== "clocks") client.send(frame);
    });
  });
  await page.reload();
  await expect(page.locator(".status")).toBeVisible();
  return (credits) => {
    const { id: match, seq, phase, turn, clocks_ms, running } = view;
    const state = { match, seq, phase, turn, clocks_ms, running, grace_left: [null, null] };
    for (const credit of credits) {
      socket.send(JSON.stringify({ type: "clocks", ...state, ...credit }));
    }
  };
}

/** Returns the seats of Ana and Beto, which the server chooses. */
async function seatsOf({ page, link, path }) {
  const response = await page.request.get(`${link.url}/api/v1/matches/${path.split("/").at(-1)}`);
  const { seats } = await response.json();
  return ["Ana", "Beto"].map((name) => seats.findIndex(({ player }) => player.name === name));
}

/** Waits until these toasts have been shown in this order. Each takes a few seconds. */
async function expectInTurn(toasts, expected) {
  const seen = async () => (await toasts()).split("\n").filter((text) => expected.includes(text));
  await expect.poll(seen, { timeout: 60_000 }).toEqual(expected);
}

test("each credit shows with its amount and cause, to all and in the timeline", async ({
  ana,
  beto,
  openPlayer,
}) => {
  await pair(ana, beto);
  const eva = await openPlayer("Eva", { ...SPANISH, path: ana.path });
  const [seatOfAna, seatOfBeto] = await seatsOf(ana);
  const credits = [
    { seat: seatOfAna, credit_ms: 4_000, cause: "outage" },
    { seat: seatOfAna, credit_ms: 300, cause: "reconnect" },
    { seat: seatOfBeto, credit_ms: 20, cause: "from_a_later_version" },
  ];
  const senders = [];
  for (const viewer of [ana, beto, eva]) senders.push(await creditSender(viewer));
  const [toAna, toBeto, toEva] = await Promise.all(
    [ana, beto, eva].map((viewer) => viewer.recordToasts()),
  );
  for (const send of senders) send(credits);
  await Promise.all([inspect(ana, "a credit"), inspect(eva, "a credit in Spanish")]);

  await expectInTurn(toAna, [
    "You get 4 s back: our service was down.",
    "You get 0.3 s back: our server dropped the connection.",
    "Beto gets 20 ms back: we had a fault.",
  ]);
  await expectInTurn(toBeto, [
    "Ana gets 4 s back: our service was down.",
    "Ana gets 0.3 s back: our server dropped the connection.",
    "You get 20 ms back: we had a fault.",
  ]);
  await expectInTurn(toEva, [
    "Devolvemos 4 s a Ana: el servicio estuvo caído.",
    "Devolvemos 0,3 s a Ana: nuestro servidor cortó la conexión.",
    "Devolvemos 20 ms a Beto: tuvimos un fallo.",
  ]);

  await beto.resign();
  for (const { page } of [ana, eva]) {
    await expect(page.locator(".result")).toBeVisible();
    await page.route("**/api/**/timeline*", async (route) => {
      const { entries } = await (await route.fetch()).json();
      const ended = entries.at(-1);
      const { at_ms, clocks_ms } = ended;
      const given = credits.map((credit) => ({ type: "clocks", at_ms, clocks_ms, ...credit }));
      await route.fulfill({ json: { entries: [...given, ended], next: null } });
    });
    await page.goto(`${page.url()}/review`);
    await page.locator(".timeline summary").click();
  }
  const lines = ({ page }) => page.locator("tr[data-type=clocks] td:nth-child(2)");
  await expect(lines(ana)).toHaveText([
    "Ana got 4 s back: our service was down",
    "Ana got 0.3 s back: our server dropped the connection",
    "Beto got 20 ms back: we had a fault",
  ]);
  await expect(lines(eva).first()).toHaveText("Devolvimos 4 s a Ana: el servicio estuvo caído");
  await expect(ana.page.locator("dt[data-part=credit] + dd")).toHaveText(["4.3 s", "20 ms"]);
  await eva.page.getByRole("table").scrollIntoViewIfNeeded();
  await inspect(eva, "credits in the timeline in Spanish", { scrolls: true });
});

test("a run of small credits does not hide a large one", ONCE, async ({ ana, beto }) => {
  await pair(ana, beto);
  const [seat] = await seatsOf(ana);
  const send = await creditSender(ana);
  const toasts = await ana.recordToasts();
  const seconds = [11, 12, 13, 14, 50, 15, 10];
  send(seconds.map((amount) => ({ seat, credit_ms: amount * 1000, cause: "stall" })));
  await expectInTurn(
    toasts,
    [50, 15, 14].map((amount) => `You get ${amount} s back: our server was slow.`),
  );
});

test.describe(() => {
  test.use({ flags: { "--grace": "5m" } });

  test(
    "nobody sees a forfeit countdown while both are away and neither is ready",
    ONCE,
    async ({ ana, beto, openPlayer }) => {
      await pair(ana, beto);
      const eve = await openPlayer("Eve", { path: ana.path });
      const eva = await openPlayer("Eva", { ...SPANISH, path: ana.path });
      ana.link.cut();
      for (const { status } of [beto, eve]) await expect(status).toContainText("or forfeit: Ana");

      beto.link.cut();
      await expect(eve.status).toHaveText("Both players are away");
      await expect(eva.status).toHaveText("Ninguno de los dos tiene conexión");
      await expect(beto.status).toHaveText("Choose your secret");
      await inspect(eva, "both away in Spanish");

      ana.link.restore();
      for (const { status } of [ana, eve]) await expect(status).toContainText("or forfeit: Beto");
    },
  );
});
