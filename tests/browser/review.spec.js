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
  await expect(slip).toContainText("Guess 1 had already ruled this out.");
  await expect(slip).toContainText(/Better: \d{4}\d \d \d \d would leave [\d.]+ codes/);
  await expect(slip).toContainText(/Took [\d.]+ s/);
  const theirs = first.page.getByRole("region", { name: `${second.name}’s board` });
  await expect(theirs.locator(".yield b")).toHaveText(["480 codes left", "Cracked"]);
  await first.page.getByText("Step by step").click();
  await inspect(first, "review", { scrolls: true });

  await expect(eve.page.locator(".verdict")).toHaveCount(4);
  await first.follow("Back to the match");
  await expect(first.result).toContainText("You lost");
});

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
