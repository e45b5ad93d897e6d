import { addGuests } from "./support/guests.js";
import { ONCE, expect, test } from "./support/fixtures.js";
import { LONG_NAME, inspect } from "./support/inspect.js";
import { begin } from "./support/player.js";

const TERMS = { length: 5, repeats: true, format: "positional", clock_ms: 300_000 };
const offer = (changes) => ({ type: "offer", terms: { ...TERMS, ...changes } });
const seek = (changes) => ({ type: "seek", terms: { ...TERMS, ...changes } });

test("a lone newcomer is playing a bot within two taps, in Spanish", async ({ openPlayer }) => {
  const ana = await openPlayer(null, { locale: "es-CO" });
  await expect(ana.button(/^Jugar ya/)).toBeInViewport({ ratio: 1 });
  await inspect(ana, "es-lobby", { scrolls: true });
  await ana.press(/^Jugar ya/);
  await expect(ana.page.getByText("Nadie más en la cola.")).toBeVisible();
  for (const level of ["Fácil", "Medio", "Difícil"]) {
    await expect(ana.button(level)).toBeInViewport({ ratio: 1 });
  }
  await ana.press("Fácil");
  await expect(ana.status).toHaveText("Elige tu secreto");
  await expect(ana.own.root.getByRole("heading")).toContainText(/^Visitante \d{4}/);
  await expect(ana.rival.root.getByRole("heading")).toContainText("Bot fácil");
  await expect(ana.rival.root.locator(".badge")).toHaveText("BOT");

  await ana.press("Secreto al azar");
  await ana.press("Listo");
  await expect(ana.status).toHaveText("Tu turno");
  await inspect(ana, "es-playing");

  await ana.press("Abandonar");
  await ana.page.getByRole("dialog").getByRole("button", { name: "Abandonar" }).click();
  await expect(ana.page.getByText("Abandonaste.").first()).toBeVisible();
  await inspect(ana, "es-result");
});

test("a bot plays on chosen terms, and takes a rematch at once", async ({ ana }) => {
  await ana.press("Practise against a bot");
  for (const name of ["Hard", "4 digits", "All distinct", "Totals only"]) {
    await ana.page.getByRole("radio", { name }).check();
  }
  await inspect(ana, "practice", { scrolls: true });
  await ana.press("Start the match");
  await ana.choose("0417");
  await expect(ana.rival.root.getByRole("heading")).toContainText("Hard bot");
  await expect(ana.page.locator(".terms")).toContainText("Totals only");
  await ana.resign();

  await ana.press("Rematch");
  await ana.choose("0417");
  await expect(ana.page.getByRole("img", { name: "Hard bot leads the series 1–0." })).toHaveText(
    "0–1",
  );
});

test("quick play pairs two strangers, and a seek outlives a reload", async ({ ana, beto }) => {
  await ana.press(/^Classic/);
  await expect(beto.button(/^Classic/)).toContainText("1 waiting");
  await expect(beto.page.getByText("2 online · 0 playing")).toBeVisible();
  await ana.page.reload();
  await expect(ana.page.locator(".seeking")).toContainText("Totals only");
  await ana.press("Stop looking");
  await expect(beto.button(/^Classic/)).not.toContainText("waiting");

  await ana.press(/^Blitz/);
  await ana.follow("Rules");
  await expect(ana.page.getByRole("link", { name: "Still looking" })).toBeVisible();
  await beto.press(/^Play now/);
  await expect(beto.page.getByText("Someone is waiting on other terms")).toBeVisible();
  await inspect(beto, "seeking", { scrolls: true });
  await beto.press("Play");
  for (const player of [ana, beto]) await expect(player.status).toHaveText("Choose your secret");
  await expect(beto.page.locator(".terms li").first()).toHaveText("1 min");
});

test("offers can be filtered by each term", async ({ ana, server }) => {
  await addGuests(server, ana, {
    Short: [offer({ clock_ms: 60_000 })],
    Four: [offer({ length: 4 })],
    Totals: [offer({ format: "totals", clock_ms: 900_000 })],
    Distinct: [offer({ repeats: false })],
  });
  const names = ana.offers.getByRole("heading");
  await expect(names).toHaveCount(4);
  await ana.press("Filter");
  for (const [term, label, name] of [
    ["Clock", "Under 3 min", "Short"],
    ["Clock", "Over 10 min", "Totals"],
    ["Length", "4 digits", "Four"],
    ["Clues", "Totals only", "Totals"],
    ["Digits", "All distinct", "Distinct"],
  ]) {
    const select = ana.page.getByRole("combobox", { name: term });
    await select.selectOption({ label });
    await expect(names).toHaveText([name]);
    await select.selectOption({ label: "Any" });
  }

  await ana.page.getByRole("combobox", { name: "Length" }).selectOption("4 digits");
  await ana.page.getByRole("combobox", { name: "Clues" }).selectOption("Totals only");
  await expect(ana.page.getByText("No offer fits your filters.")).toBeVisible();
  await inspect(ana, "filters", { scrolls: true });
  await ana.press("Clear the filters");
  await expect(names).toHaveCount(4);
});

test("of several open offers the first accepted wins", async ({ ana, beto }) => {
  await ana.offer({ choices: ["4 digits"] });
  await ana.offer({ choices: ["5 digits"] });
  await expect(beto.offers).toHaveCount(2);
  await beto.press(/^Play: .*4 digits/);
  await expect(ana.page.locator(".match-bar")).toContainText("4 digits");
  await beto.follow("Picas");
  await expect(beto.page.getByText("Nobody has an offer open")).toBeVisible();
});

test("a public match is listed, and can be watched into its rematch", async ({
  openPlayer,
  ana,
}) => {
  const rival = await openPlayer(LONG_NAME);
  const [first] = await begin(ana, rival, "90210");
  const eve = await openPlayer("Eve");
  await eve.showList("Live");
  await expect(eve.page.getByText("3 online · 2 playing")).toBeVisible();
  await expect(eve.page.locator(".live")).toContainText("Ana");
  await inspect(eve, "live matches", { scrolls: true });

  await eve.follow(/^Watch/);
  await first.guess("90210");
  await expect(eve.result).toContainText(`${first.name} won`);
  await ana.press("Rematch");
  await rival.press("Accept rematch");
  await eve.follow("See the rematch");
  await expect(eve.status).toHaveText("The players are choosing their secrets");
  expect(eve.path).toBe(ana.path);
});

test("a long list of live matches starts short", ONCE, async ({ ana, server }) => {
  const players = Array.from({ length: 12 }, (_, at) => [`Player ${at}`, [seek()]]);
  await addGuests(server, ana, Object.fromEntries(players));
  await ana.showList("Live");
  await expect(ana.page.getByRole("region", { name: "Being played" }).locator(".badge")).toHaveText(
    "6",
  );
  await expect(ana.page.locator(".live")).toHaveCount(4);
  await ana.press("Show more");
  await expect(ana.page.locator(".live")).toHaveCount(6);
});

test("an invitation goes to the share sheet, with a preview in its language", async ({
  openPlayer,
  request,
}) => {
  const ana = await openPlayer("Ana", { locale: "es-CO" });
  await ana.page.evaluate(() => (navigator.share = async (data) => void (window.shared = data)));
  await ana.press("Invitar a alguien");
  await ana.press("Crear el enlace");
  await ana.press("Compartir");
  const { url } = await ana.page.evaluate(() => window.shared);
  expect(url).toBe(`${ana.link.url}${ana.path}?lang=es`);

  await ana.page.goto(url);
  const tag = (name) => ana.page.locator(`meta[property="og:${name}"]`).getAttribute("content");
  expect(await tag("title")).toContain("Ana");
  expect(await tag("description")).toContain("dígitos");
  const image = await request.get(ana.link.url + new URL(await tag("image"), url).pathname);
  const png = await image.body();
  expect([png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual([1200, 630]);
});
