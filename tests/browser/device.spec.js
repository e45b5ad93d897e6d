import { ONCE, expect, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";
import { begin, pair, secondsOn } from "./support/player.js";

test(
  "a turn is signalled by sound, which can be muted, and by vibration",
  ONCE,
  async ({ ana, beto }) => {
    const [first, second] = await begin(ana, beto, "12345");
    const signals = await second.page.evaluateHandle(() => {
      const counts = { notes: 0, vibrations: 0 };
      OscillatorNode.prototype.start = () => counts.notes++;
      OscillatorNode.prototype.stop = () => {};
      navigator.vibrate = () => counts.vibrations++;
      return counts;
    });
    await first.guess("11111");
    await expect.poll(() => signals.jsonValue()).toEqual({ notes: 2, vibrations: 1 });

    await second.press("Sound");
    await second.guess("11111");
    await first.guess("22222");
    await expect.poll(() => signals.jsonValue()).toEqual({ notes: 2, vibrations: 2 });
  },
);

test(
  "tiles are revealed by an animation, unless motion is reduced",
  ONCE,
  async ({ ana, beto }) => {
    const [first] = await begin(ana, beto, "12345");
    await first.guess("13999");
    const [exact, present] = await first.own.rows.locator(".tile").all();
    await expect(exact).toHaveCSS("animation-name", "none");
    await expect(exact).toHaveCSS("border-radius", "18%");
    await expect(present).toHaveCSS("border-radius", "50%");
    await first.page.emulateMedia({ reducedMotion: "no-preference" });
    await expect(exact).toHaveCSS("animation-name", "reveal");
  },
);

test("a clock is right after its page has been frozen", ONCE, async ({ ana, beto }) => {
  await pair(ana, beto);
  // This stops the page's monotonic clock, as happens on a sleeping phone.
  await ana.page.evaluate(() => {
    const frozen = performance.now();
    performance.now = () => frozen;
  });
  await expect
    .poll(() => secondsOn(beto.rival.clock))
    .toBeLessThan((await secondsOn(ana.own.clock)) - 1);
  const truth = await secondsOn(beto.rival.clock);
  await ana.page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await expect.poll(() => secondsOn(ana.own.clock)).toBeLessThanOrEqual(truth);
});

test(
  "the screen is kept awake during a match, also after a return to it",
  ONCE,
  async ({ openPlayer }) => {
    const ana = await openPlayer("Ana", { path: null });
    await ana.page.addInitScript(() => {
      window.locks = [];
      WakeLock.prototype.request = async () => {
        const lock = { released: false, release: async () => (lock.released = true) };
        window.locks.push(lock);
        return lock;
      };
    });
    const released = () => ana.page.evaluate(() => window.locks.map((lock) => lock.released));
    await ana.visit("/");
    await ana.expectToBe("Ana");
    expect(await released()).toEqual([]);
    await ana.playBot();
    await expect.poll(released).toEqual([false]);
    await ana.page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await expect.poll(released).toEqual([true, false]);
    await ana.resign();
    await expect.poll(released).toEqual([true, true]);
  },
);

test("a guest with a history is told what keeps it, and storage is made to last", async ({
  ana,
}) => {
  const note = ana.page.getByText("Only an account keeps your matches.");
  await ana.expectToBe("Ana");
  await ana.page.evaluate(
    () => (StorageManager.prototype.persist = async () => (window.asked = true)),
  );
  await expect(note).toBeHidden();
  await ana.playBot();
  await ana.resign();
  await ana.follow("Go to the lobby");
  await expect(note).toBeVisible();
  expect(await ana.page.evaluate(() => window.asked)).toBe(true);
  await inspect(ana, "a guest with a history", { scrolls: true });
  await ana.follow("Sign up");
  await expect(ana.page.getByText("You keep your matches")).toBeVisible();
});

test("the keyboard alone goes from the lobby to a review", async ({ ana }) => {
  const { keyboard } = ana.page;
  async function reach(control) {
    await expect(control).toBeVisible();
    for (let tabs = 0; tabs < 40; tabs++) {
      if (await control.evaluate((node) => node === document.activeElement)) break;
      await keyboard.press("Tab");
    }
    await expect(control).toBeFocused();
    await keyboard.press("Enter");
  }
  await reach(ana.button(/^Play now/));
  await expect(ana.page.getByRole("heading", { name: "Looking for a rival" })).toBeFocused();
  await reach(ana.button("Easy"));
  await ana.choose("00417");
  await expect(ana.heard).toContainText("Your turn");
  await reach(ana.button("Resign"));
  await reach(ana.page.getByRole("dialog").getByRole("button", { name: "Resign" }));
  await expect(ana.heard).toContainText("You lost. You resigned.");
  await reach(ana.page.getByRole("link", { name: "Review" }));
  await expect(ana.page.getByRole("heading", { name: "Where the time went" })).toBeVisible();
});
