import { findContradiction } from "../../services/lobby/web/features/review/contradiction.js";
import { timeUsed } from "../../services/lobby/web/features/review/time-used.js";
import { ONCE, expect, test } from "./support/fixtures.js";
import { LONG_NAME, inspect } from "./support/inspect.js";
import { begin, pair } from "./support/player.js";

const CLASSIC = { choices: ["4 digits", "All distinct", "Totals only"] };

test("the review counts what each guess left, and finds the slips", async ({ ana, openPlayer }) => {
  const [first, second] = await begin(ana, await openPlayer(LONG_NAME), "4567", CLASSIC);
  const eve = await openPlayer(null, { path: `${ana.path}/review` });
  await expect(eve.page.getByRole("heading")).toHaveText("The match is still on");
  await first.guess("0123");
  await second.guess("4012");
  await first.guess("0189");
  await second.guess("4567");

  await first.follow("Review");
  const own = first.page.getByRole("region", { name: "Your board" });
  await expect(own).toContainText("5,040 codes were possible at the start.");
  await expect(own).toContainText("2 guesses · 1 contradiction");
  await expect(own.locator(".yield b")).toHaveText(["360 codes left", "24 codes left"]);
  const slip = own.locator(".verdict").last();
  await expect(slip).toContainText(
    "Guess 1 showed that there is no 0. Leave out a digit once it is ruled out.",
  );
  await expect(slip).toContainText(
    /Better: \d{4}\d \d \d \d tries more digits .* leaves [\d.]+ codes on average/,
  );
  await expect(slip).toContainText(/Took [\d.]+ s/);
  const theirs = first.page.getByRole("region", { name: `${second.name}’s board` });
  await expect(theirs.locator(".yield b")).toHaveText(["480 codes left", "Cracked"]);
  await first.page.getByText("Step by step").click();
  await inspect(first, "review", { scrolls: true });

  await expect(eve.page.locator(".verdict")).toHaveCount(4);
  await first.follow("Back to the match");
  await expect(first.result).toContainText("You lost");
});

test("a contradiction is told as the fact that the guess ignored", ONCE, () => {
  const marked = (digits, marks) => ({
    digits,
    marks: [...marks].map((mark) => ({ e: "exact", p: "present", a: "absent" })[mark]),
  });
  const [positional, repeated] = [marked("4723", "epaa"), marked("1113", "epaa")];
  const totals = { digits: "0123", exact: 1, present: 1 };
  for (const [earlier, guess, found] of [
    [positional, "4723", { kind: "repeat" }],
    [positional, "5572", { kind: "none", digit: "2" }],
    [positional, "5478", { kind: "fixed", digit: "4", place: 1 }],
    [positional, "4755", { kind: "moved", digit: "7", place: 2 }],
    [positional, "4555", { kind: "missing", digit: "7" }],
    [repeated, "1555", { kind: "tooFew", digit: "1", count: 2 }],
    [marked("1123", "eaaa"), "1551", { kind: "tooMany", digit: "1", count: 1 }],
    [totals, "0145", { kind: "placed", count: 1, kept: 2 }],
    [totals, "0456", { kind: "shared", count: 2, kept: 1 }],
  ])
    expect(findContradiction(earlier, guess), guess).toMatchObject(found);
  expect([findContradiction(positional, "4575"), findContradiction(totals, "0415")]).toEqual([
    null,
    null,
  ]);
});

test("a single code is counted in the singular", ONCE, async ({ ana, beto }) => {
  const [first, second] = await begin(ana, beto, "1234", { choices: ["4 digits", "All distinct"] });
  await first.guess("1243");
  await second.guess("1234");
  await first.follow("Review");
  await expect(first.page.locator(".yield b").first()).toHaveText("1 code left");
});

test(
  "a disconnection is blamed for a loss on time only if it cost time",
  ONCE,
  async ({ ana, beto }) => {
    await ana.offer({ clock: ["Home", "ArrowRight"] });
    // The real match only has to end on time. Its timeline is replaced, to be exact about each moment.
    await beto.press(/^Play: /);
    await beto.choose("12345");
    await expect(ana.result).toContainText("You ran out of time.");
    const review = `${ana.path}/review`;
    for (const [clockOnReturn, isBlamed] of [
      [4_000, false],
      [2_000, true],
    ]) {
      const entries = [
        { type: "away", at_ms: 1_000, seat: 0, clocks_ms: [4_000, 4_000] },
        { type: "back", at_ms: 3_000, seat: 0, clocks_ms: [clockOnReturn, 4_000] },
        { type: "ended", at_ms: 7_000, seat: 0, charged_ms: 5_000, clocks_ms: [0, 4_000] },
      ];
      await ana.page.route("**/api/**/timeline*", (route) =>
        route.fulfill({ json: { entries, next: null } }),
      );
      await ana.visit(review);
      const answer = await ana.page.locator(".answer").textContent();
      expect(answer.includes("2 s of it ran without a connection."), answer).toBe(isBlamed);
      expect(answer.includes("connection"), answer).toBe(isBlamed);
    }
  },
);

test("the timeline says why a match was lost on time", async ({ ana, beto }) => {
  // The clock is 15 s, because a busy machine needs a few seconds to enter both secrets.
  const [first] = await begin(ana, beto, "12345", { clock: ["Home", "ArrowRight"] });
  await expect(first.result).toContainText("You ran out of time.");
  await first.follow("See why");
  const answer = first.page.locator(".answer");
  await expect(answer).toHaveText(/^Your clock of 15 s ran out [\d.]+ s into a turn that you/);
  await expect(answer).toBeInViewport();

  const spent = first.page.locator(".spending").first();
  const parts = ["Choosing the secret", "Unfinished turn", "Left on the clock"];
  await expect(spent.getByRole("term")).toContainText(parts);
  const seconds = (await spent.getByRole("definition").allTextContents()).map(parseFloat);
  expect(Math.abs(seconds[0] + seconds[1] - 15)).toBeLessThan(0.2);
  await expect(first.page.getByRole("row").last()).toContainText("You ran out of time.0:00.0");
  await inspect(first, "timeline", { scrolls: true });
});

test("a player's time adds up across absences and time given back", ONCE, () => {
  const entries = [
    { type: "readied", at_ms: 2000, seat: 0, charged_ms: 2000, clocks_ms: [58_000, 58_000] },
    { type: "readied", at_ms: 3000, seat: 1, charged_ms: 3000, clocks_ms: [58_000, 57_000] },
    { type: "away", at_ms: 4000, seat: 0, clocks_ms: [57_000, 57_000] },
    { type: "back", at_ms: 9000, seat: 0, clocks_ms: [52_000, 57_000] },
    { type: "clocks", at_ms: 9000, seat: 0, credit_ms: 1000, clocks_ms: [53_000, 57_000] },
    { type: "guessed", at_ms: 10_000, seat: 0, charged_ms: 6000, clocks_ms: [52_000, 57_000] },
    { type: "away", at_ms: 11_000, seat: 1, clocks_ms: [52_000, 56_000] },
    { type: "ended", at_ms: 41_000, clocks_ms: [52_000, 26_000] },
  ];
  expect([0, 1].map((seat) => timeUsed(entries, seat, 60_000))).toMatchObject([
    { choosing: 2000, guessing: 6000, unfinished: 0, left: 52_000, away: 5000, credit: 1000 },
    { choosing: 3000, guessing: 0, unfinished: 31_000, left: 26_000, lastAbsence: 30_000 },
  ]);
});

test("a result is shared as squares, without its digits", async ({ ana, beto, isMobile }) => {
  const [first, second] = await begin(ana, beto, "11234");
  await first.guess("51111");
  await second.guess("99999");
  await first.guess("11234");
  await first.page.evaluate(() => (navigator.share = async ({ text }) => (window.shared = text)));
  await first.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await first.press("Share result");
  const shared = () =>
    first.page.evaluate(
      (sheet) => (sheet ? window.shared : navigator.clipboard.readText()),
      isMobile,
    );
  await expect
    .poll(shared)
    .toBe(
      [
        "Picas · 5 min · 5 digits · Positional · Repeats allowed",
        "I cracked it in 2 guesses!",
        "⬜🟩🟨⬜⬜",
        "🟩🟩🟩🟩🟩",
        first.link.url + first.path,
      ].join("\n"),
    );
});

test("without a clipboard, the squares can be copied by hand", ONCE, async ({ ana, beto }) => {
  const [first] = await begin(ana, beto, "4567", CLASSIC);
  await first.guess("5017");
  await first.resign();
  await first.page.evaluate(() => delete Navigator.prototype.clipboard);
  await first.press("Share result");
  await expect(first.page.getByRole("textbox")).toHaveValue(/\nI lost this one.\n🟩🟨⬜⬜\n/);
});

test.describe(() => {
  test.use({ failedRequests: true });

  test(
    "a review that fails to load says so, and can be tried again",
    ONCE,
    async ({ ana, beto }) => {
      await pair(ana, beto);
      await ana.resign();
      await ana.page.route("**/features/review/screen.js", (route) => route.abort(), { times: 1 });
      await ana.page.route("**/api/**/review", (route) => route.abort(), { times: 1 });
      await ana.follow("Review");
      await expect(ana.page.getByRole("heading")).toHaveText("This page didn’t load");
      await ana.press("Try again");
      await expect(ana.page.getByText("The server can’t be reached.")).toBeVisible();
      await expect(ana.page.getByRole("heading", { name: "Where the time went" })).toBeVisible();
      await ana.press("Try again");
      await expect(ana.page.getByText("No guess was made.")).toHaveCount(2);
    },
  );
});
