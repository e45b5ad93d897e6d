// What a player can do with nobody else: the daily code, the lesson, their progress, and a wait.

import { ONCE, expect, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";
import { PASSWORD, accountToken, logIn } from "./support/records.js";
import { NARROW, es, startingWith } from "./support/spanish.js";

const HOUR_MS = 3600_000;
const dateAt = (ms) => new Date(ms).toISOString().slice(0, 10);

/** Has another player find a day's secret, by trying only codes that fit. */
async function secretOf(server, date) {
  const token = await accountToken(server, `Scout ${date}`);
  let daily = await (await server.call("GET", `daily/${date}`, token)).json();
  const { length, repeats } = daily.terms;
  const totals = (secret, guess) => {
    const count = (code, digit) => code.split(digit).length - 1;
    const shared = [...new Set(guess)].reduce(
      (sum, digit) => sum + Math.min(count(secret, digit), count(guess, digit)),
      0,
    );
    return `${[...guess].filter((digit, at) => secret[at] === digit).length} ${shared}`;
  };
  const fits =
    (code) =>
    ({ digits, marks, exact, present }) => {
      const count = (mark) => marks.filter((each) => each === mark).length;
      return (
        totals(code, digits) ===
        (marks
          ? `${count("exact")} ${count("exact") + count("present")}`
          : `${exact} ${exact + present}`)
      );
    };
  for (let number = 0; !daily.solved; number++) {
    const digits = String(number).padStart(length, "0");
    if ((!repeats && new Set(digits).size < length) || !daily.rows.every(fits(digits))) continue;
    const guess = { index: daily.rows.length, digits };
    daily = await (await server.call("POST", `daily/${date}/guesses`, token, guess)).json();
  }
  return daily.secret;
}

const missOf = (secret) => (secret.startsWith("0123") ? "45678" : "01234").slice(0, secret.length);

/** Two dates that follow each other, and are both current somewhere on Earth for some minutes yet. */
const currentDates = () => [-24, 0].map((hours) => dateAt(Date.now() + (hours + 13) * HOUR_MS));

test(
  "a streak grows across midnight, and goes with a guest into an account",
  ONCE,
  async ({ openPlayer, server }) => {
    const dates = currentDates();
    const secrets = [await secretOf(server, dates[0]), await secretOf(server, dates[1])];
    const ana = await openPlayer(null, {
      path: null,
      timezoneId: "America/Bogota",
      permissions: ["clipboard-read", "clipboard-write"],
    });
    await ana.page.clock.install({ time: `${dates[0]}T23:50:00-05:00` });
    await ana.visit("/");
    await ana.follow(/^Daily code/);
    await expect(ana.entry).toBeVisible();
    await ana.enter(missOf(secrets[0]));
    await expect(ana.page.locator(".daily-board .row")).toHaveCount(1);
    await ana.page.reload();
    await expect(ana.page.locator(".daily-board .row")).toHaveCount(1);
    await inspect(ana, "daily code");
    await ana.enter(secrets[0]);
    await expect(ana.page.getByRole("heading", { name: "Cracked in 2 guesses" })).toBeFocused();
    await expect(ana.page.getByText("Others who cracked it: 1.")).toBeVisible();
    await expect(ana.page.locator(".verdict")).toHaveCount(2);
    await ana.press("Share result");
    await expect(ana.page.locator(".toasts")).toContainText("Result copied");
    const shared = await ana.page.evaluate(() => navigator.clipboard.readText());
    expect(shared).toMatch(
      /2 guesses!\n[🟩🟨⬜]+\n(🟩){4,5}\nStreak: 1 day\n.*\/daily\?date=[\d-]+$/u,
    );

    await ana.page.clock.fastForward("11:00");
    await ana.press(/^A new day has begun/);
    await expect(ana.entry).toBeVisible();
    await ana.enter(secrets[1]);
    await expect(ana.page.getByText("Streak: 2 days")).toBeVisible();

    await accountToken(server, "Ana");
    await ana.visit("/account");
    await logIn(ana, "Ana", PASSWORD);
    await ana.expectToBe("Ana");
    await expect(ana.page.getByRole("link", { name: /^Daily code/ })).toContainText(
      "Streak: 2 days",
    );
  },
);

test(
  "each player gets their own date's code, and a past one adds no streak",
  ONCE,
  async ({ openPlayer, server }) => {
    const [yesterday, today] = currentDates();
    const secret = await secretOf(server, yesterday);
    const [west, east] = [
      await openPlayer("Oeste", { ...NARROW, path: null, timezoneId: "America/Mexico_City" }),
      await openPlayer("Este", { ...NARROW, path: null, timezoneId: "Europe/Madrid" }),
    ];
    for (const player of [west, east]) {
      await player.page.clock.install({ time: `${today}T01:00:00Z` });
      await player.visit("/daily");
    }
    await expect(east.page.getByText(es["daily.noClock"])).toBeVisible();
    await inspect(east, "narrow daily code");
    await east.follow(es["daily.earlier"]);
    await expect(east.page.getByText(es["daily.past"])).toBeVisible();
    for (const player of [west, east]) {
      await expect(player.entry).toBeVisible();
      await player.enter(secret);
      await expect(player.page.locator(".verdict")).toHaveCount(1);
    }
    await inspect(west, "narrow daily result", { scrolls: true });
    for (const [player, detail] of [
      [west, "Racha: 1 día"],
      [east, es["solo.daily"]],
    ]) {
      await Promise.all([player.page.waitForResponse(/daily/), player.follow(es["nav.toLobby"])]);
      await expect(
        player.page.getByRole("link", { name: startingWith("daily.title") }),
      ).toContainText(detail);
    }
  },
);

test(
  "a seeker plays a bot or the daily code, and is called when a rival is found",
  ONCE,
  async ({ ana, beto }) => {
    for (const wait of [() => ana.press("Easy"), () => ana.follow(/^Daily code/)]) {
      await ana.press(/^Play now/);
      await expect(ana.button("Stop looking")).toBeVisible();
      await wait();
      await expect(ana.entry).toBeVisible();
      await ana.page.reload();
      await expect(
        ana.page.getByRole("link", { name: "Still looking for a rival for you" }),
      ).toBeVisible();
      await beto.press(/^Play now/);
      await expect(ana.rival.root.getByRole("heading")).toHaveText("Beto");
      await expect(ana.page.getByText("Still looking")).toBeHidden();
      await beto.resign();
      for (const player of [ana, beto]) await player.follow("Go to the lobby");
    }
    await ana.follow(/^Your progress/);
    await expect(ana.page.getByRole("row", { name: /^Matches/ })).toHaveText("Matches02");
  },
);

test("a newcomer learns the marks in three guesses", ONCE, async ({ openPlayer }) => {
  const eva = await openPlayer(null, NARROW);
  const coach = eva.page.locator(".coach");
  await inspect(eva, "narrow empty lobby", { scrolls: true });
  await eva.follow(startingWith("learn.title"));
  await expect(coach).toHaveText(es["learn.secret"]);
  await eva.enter("1234");
  for (const [made, digits] of ["5678", "5092", "5762"].entries()) {
    await expect(eva.rival.rows).toHaveCount(made);
    if (made === 1) {
      await expect(coach).toContainText("el 5 está en su lugar. Círculos: el 6 y el 7");
      await inspect(eva, "narrow lesson");
    }
    await eva.enter(digits);
  }
  await expect(coach).toHaveText(es["learn.done"]);
  await eva.follow(es["learn.play"]);
  await expect(eva.page.getByRole("link", { name: startingWith("progress.title") })).toBeVisible();
});

test("progress shows how each figure has changed", ONCE, async ({ openPlayer }) => {
  const eva = await openPlayer("Eva", { ...NARROW, path: "/progress" });
  await expect(eva.page.getByText(es["trend.none"])).toBeVisible();
  const tally = (guesses, won) => ({
    first: { played: 5, won },
    second: { played: 5, won: 1 },
    cracked: 2,
    guesses_to_crack: guesses,
    guesses: 50,
    time_ms: 4_000_000,
    contradictions: guesses,
  });
  const kinds = [
    {
      terms: { length: 5, repeats: true, format: "positional" },
      earlier: tally(15, 4),
      recent: tally(11, 2),
    },
  ];
  await eva.page.route("**/me/progress", (route) => route.fulfill({ json: { kinds } }));
  await eva.page.reload();
  const row = (key) => eva.page.getByRole("row", { name: startingWith(key) }).getByRole("cell");
  await expect(row("trend.needed")).toHaveText(["7,5", "5,5 ↓, que es mejor"]);
  await expect(row("trend.first")).toHaveText(["80 %", "40 % ↓, que es peor"]);
  await expect(row("trend.time")).toHaveText(["1 min 20 s", "1 min 20 s"]);
  await inspect(eva, "narrow progress", { scrolls: true });
});
