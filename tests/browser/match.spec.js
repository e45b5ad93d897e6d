import { ONCE, expect, test } from "./support/fixtures.js";
import { begin, inOrder, marksOf, pair, secondsOn } from "./support/player.js";

test("two players play to the end, and the other moves first in the rematch", async ({
  ana,
  beto,
}) => {
  await pair(ana, beto);
  await ana.choose("00417");
  await expect(ana.status).toHaveText("Beto is choosing a secret");
  await beto.choose("11234");
  const [first, second] = await inOrder(ana, beto);
  await expect(first.page).toHaveTitle(/Your turn/);
  await expect(second.page).toHaveTitle("Picas");

  if (first === beto) await beto.guess("99999");
  await ana.guess("51111");
  const marks = ["absent", "exact", "present", "absent", "absent"];
  expect(await marksOf(ana.own.rows)).toEqual(marks);
  await expect(ana.button("1, exact")).toBeVisible();
  await expect(ana.button("5, absent")).toBeVisible();
  await expect(beto.heard).toContainText("Ana guessed 5 absent, 1 exact, 1 present, 1 absent");
  expect(await marksOf(beto.rival.rows)).toEqual(marks);
  await expect(beto.own.target).toHaveText("?????");

  await beto.guess("00417");
  await expect(beto.result).toContainText("You won");
  await expect(ana.result).toContainText("Beto cracked your secret");
  await expect(ana.own.target).toHaveText("11234");
  await expect(ana.rival.target).toHaveText("00417");

  const ended = ana.path;
  await ana.button("Rematch").click();
  await expect(beto.result).toContainText("Ana wants a rematch.");
  await beto.button("Accept rematch").click();
  await ana.choose("12345");
  await beto.choose("54321");
  expect(ana.path).not.toBe(ended);
  await expect(second.status).toHaveText("Your turn");
});

test("totals only shows two counts and no colour, and notes are not marks", async ({
  ana,
  beto,
}) => {
  const [first, second] = await begin(ana, beto, "11234", { choices: ["Totals only"] });
  await first.guess("43211");
  await expect(first.own.rows.locator(".total")).toHaveText(["1", "4"]);
  await expect(second.rival.rows).toContainText("4 3 2 1 1: 1 exact, 4 present");

  await first.button("Notes").click();
  await first.button("4").click();
  await first.page.reload();
  await expect(first.button("4, noted as ruled out")).toBeVisible();
  for (const { page } of [first, second]) {
    await expect(page.locator(":is(.rows, .next, .secret, .keypad) [data-mark]")).toHaveCount(0);
  }
  await expect(second.page.locator("[data-note]")).toHaveCount(0);
});

for (const [choices, lines] of [
  [["Totals only"], [/how many digits are in the right place/, /how many more are in the secret/]],
  [
    ["Repeats allowed"],
    [/right place$/, /wrong place$/, /not in the secret, or not that many times$/],
  ],
  [["All distinct"], [/right place$/, /wrong place$/, /not in the secret$/]],
]) {
  test(
    `players and spectators get the legend for ${choices}`,
    ONCE,
    async ({ ana, beto, openPlayer }) => {
      await pair(ana, beto, { choices });
      for (const { page } of [ana, await openPlayer(null, { path: ana.path })]) {
        const legend = page.locator(".legend:visible");
        await expect(legend.getByRole("listitem")).toHaveText(lines);
        await expect(legend).toBeInViewport({ ratio: 1 });
      }
    },
  );
}

test("resigning asks first", async ({ ana, beto }) => {
  await begin(ana, beto, "12345");
  await ana.button("Resign").click();
  await ana.button("Keep playing").click();
  await expect(ana.status).toHaveText(/ turn$/);
  await ana.resign();
  await expect(ana.result).toContainText("You resigned.");
  await expect(beto.result).toContainText("Ana resigned.");
  await expect(beto.own.target).toHaveText("12345");
});

test("clocks show tenths at the end, and a match without secrets is void", async ({
  ana,
  beto,
}) => {
  await ana.offer({ clock: "Home" });
  await beto.button(/^Play: /).click();
  await expect(ana.own.clock).toHaveText(/^0:0\d\.\d$/);
  for (const player of [ana, beto]) await expect(player.result).toContainText("Void");
  await expect(ana.own.clock).toHaveText("0:00.0");
});

test("clocks pay no heed to the device's date", ONCE, async ({ ana, beto }) => {
  await pair(ana, beto);
  const before = await secondsOn(ana.own.clock);
  await ana.page.evaluate(() => {
    const now = Date.now;
    Date.now = () => now() + 86_400_000;
  });
  await expect.poll(() => secondsOn(ana.own.clock)).toBeLessThan(before);
  expect(await secondsOn(ana.own.clock)).toBeGreaterThan(before - 60);
});

test("a spectator sees every guess, and the secrets only at the end", async ({
  ana,
  beto,
  openPlayer,
}) => {
  const [first, second] = await begin(ana, beto, "90210");
  await first.guess("12345");
  const { page } = await openPlayer(null, { path: ana.path });
  await expect(page.locator(".rows li")).toHaveCount(1);
  await second.guess("67890");
  await expect(page.locator(".rows li")).toHaveCount(2);
  await expect(page.locator(".secret .tiles")).toHaveText(["?????", "?????"]);
  await expect(page.locator(".keypad")).toHaveCount(0);

  await first.guess("90210");
  await expect(page.locator(".result")).toContainText(`${first.name} won`);
  await page.reload();
  await expect(page.locator(".secret .tiles")).toHaveText(["90210", "90210"]);
  await expect(page.getByRole("button", { name: "Rematch" })).toHaveCount(0);
});

test("a secret can be tapped, pasted, rolled and hidden, and a repeat is stopped", async ({
  ana,
  beto,
}) => {
  await pair(ana, beto, { choices: ["4 digits", "All distinct"] });
  for (const digit of "606") await ana.press(digit);
  await expect(ana.hint).toContainText("the 6 can’t be used twice");
  await ana.press("Delete a digit");
  await expect(ana.entry).toHaveValue("6");
  await ana.page.keyboard.press("Enter");
  await expect(ana.hint).toHaveText("A code has 4 digits.");

  const paste = (text) =>
    ana.page.evaluate((text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text", text);
      document.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }, text);
  await paste("12a4");
  await expect(ana.hint).toContainText("Only the digits");
  await paste(" ０４ １7\n");
  await expect(ana.entry).toHaveValue("0 4 1 7");
  await ana.entry.fill("９８");
  await expect(ana.entry).toHaveValue("9 8");

  await ana.press("Random secret");
  const secret = (await ana.entry.inputValue()).replaceAll(" ", "");
  expect(new Set(secret).size).toBe(4);
  await ana.press("Hide my secret");
  await expect(ana.page.locator(".entry .tiles")).toHaveText("••••");
  await ana.press("Ready");
  await expect(ana.rival.target).toHaveText("••••");
  await ana.press("Hide my secret");
  await expect(ana.rival.target).toHaveText(secret);
});

test("a guess typed during the rival's turn waits for its own", async ({ ana, beto }) => {
  const [first, second] = await begin(ana, beto, "12345");
  await second.enter("55555");
  await expect(second.hint).toContainText("Not your turn yet");
  await first.guess("11111");
  await second.guess("");
  await expect(second.own.rows.locator(".tiles")).toHaveText("55555");
});

/** Runs in a page: makes that many wrong guesses, the first all 9s, on a socket of its own. */
async function guessWrongly({ match, count }) {
  const socket = new WebSocket(`ws://${location.host}/ws/v1`);
  const send = (command) => socket.send(JSON.stringify(command));
  let you;
  let index = 0;
  socket.onopen = () => send({ type: "hello", token: JSON.parse(localStorage["picas.token"]) });
  await new Promise((resolve) => {
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      const { turn } = message.view ?? message;
      you ??= message.view?.you;
      if (message.type === "guessed" && message.seat === you) index = message.index + 1;
      if (index === count) resolve();
      else if (you !== undefined && turn === you) {
        send({ type: "guess", match, index, digits: index === 0 ? "99999" : "11111" });
      }
    };
  });
  socket.close();
}

test.describe(() => {
  // The guesses come far faster than any person's.
  test.use({ flags: { "--unlimited-from": "127.0.0.0/8" } });

  test(
    "a match too long for one view scrolls its boards, and keeps every row",
    ONCE,
    async ({ ana, beto }) => {
      const players = await begin(ana, beto, "12345");
      for (const player of players) await player.page.getByRole("link", { name: "Rules" }).click();
      const path = await ana.page.getByRole("link", { name: "still on" }).getAttribute("href");
      const plan = { match: path.split("/").at(-1), count: 202 };
      await Promise.all(players.map(({ page }) => page.evaluate(guessWrongly, plan)));

      await ana.visit(path);
      await expect(ana.button("9, absent")).toBeInViewport({ ratio: 1 });
      await expect(ana.own.rows).toHaveCount(202);
      await expect(ana.own.rows.last()).toBeInViewport({ ratio: 0.9 });
      await expect(ana.rival.rows).toHaveCount(200);
      await ana.button("Earlier guesses").click();
      await expect(ana.rival.rows).toHaveCount(202);
    },
  );
});
