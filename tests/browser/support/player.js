import { expect } from "@playwright/test";

/** Drives one player's page. Its methods use the English labels. */
export class Player {
  constructor(name, page, link, hasTouch) {
    this.name = name;
    this.page = page;
    this.link = link;
    this.hasTouch = hasTouch;
    this.status = page.locator(".status");
    this.hint = page.locator(".composer .hint");
    this.result = page.locator(".result");
    this.entry = page.locator(".entry input");
    this.banner = page.locator(".banner");
    this.offers = page.locator(".offer");
    this.heard = page.getByRole("log");
    // A spectator's "own" board is the first seat's.
    [this.own, this.rival] = [0, 1].map((at) => {
      const root = page.locator(".board").nth(at);
      const rows = root.locator(".rows li");
      return { root, rows, clock: root.getByRole("timer"), target: root.locator(".secret .tiles") };
    });
  }

  get path() {
    return new URL(this.page.url()).pathname;
  }

  visit(path) {
    return this.page.goto(this.link.url + path);
  }

  /** Opens another tab on the same device. */
  async openTab(path = "/") {
    const tab = new Player(
      this.name,
      await this.page.context().newPage(),
      this.link,
      this.hasTouch,
    );
    await tab.visit(path);
    return tab;
  }

  /** Returns the token that the device has stored. */
  token() {
    return this.page.evaluate(() => JSON.parse(localStorage["picas.token"]));
  }

  /** Waits until the page is connected as the player of this name. */
  async expectToBe(name) {
    const label =
      typeof name === "string" ? `Settings: ${name}` : new RegExp(`^Settings: ${name.source}`);
    await expect(this.button(label)).toBeVisible();
  }

  /** Fills in the fields whose labels start with these words, and presses a button. */
  async fillIn(fields, button) {
    for (const [label, text] of Object.entries(fields))
      await this.page
        .getByLabel(new RegExp(`^${label}`))
        .last()
        .fill(text);
    await this.button(button).last().click();
  }

  async rename(name) {
    await this.button(/^Settings: ./).click();
    await this.fillIn({ "Your name": name }, "Save");
    await this.expectToBe(name);
  }

  /** Starts a match against the easy bot, from the lobby. */
  async playBot() {
    await this.press("Play a bot");
    await this.press("Start the match");
    await expect(this.status).toHaveText("Choose your secret");
  }

  /** Shows one of the lobby's lists. */
  showList(name) {
    return this.page.getByRole("radio", { name, exact: true }).check();
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: typeof name === "string" });
  }

  /** Taps a button on a phone, and clicks it on a desktop. */
  press(name) {
    return this.button(name)[this.hasTouch ? "tap" : "click"]();
  }

  follow(name) {
    return this.page.getByRole("link", { name, exact: typeof name === "string" }).click();
  }

  /**
   * Records every toast from now on, as polling could miss one, and returns a function that reads
   * them.
   */
  async recordToasts() {
    const texts = await this.page.locator(".toasts").evaluateHandle((toasts) => {
      const texts = [];
      const record = (changes) =>
        changes.forEach(({ addedNodes }) =>
          addedNodes.forEach((node) => texts.push(node.textContent)),
        );
      new MutationObserver(record).observe(toasts, { childList: true });
      return texts;
    });
    return async () => (await texts.jsonValue()).join("\n");
  }

  /** `choices` are labels in the form. `clock` is a key, or keys, to press on its slider. */
  async offer({ invite = false, choices = [], clock = [] } = {}) {
    await this.button(invite ? "Invite a friend" : "Make an offer").click();
    for (const name of choices)
      await this.page.getByRole("dialog").getByRole("radio", { name }).check();
    for (const key of [clock].flat()) await this.page.getByRole("slider").press(key);
    await this.button(invite ? "Create the link" : "Post the offer").click();
    await expect(this.page.getByRole("dialog")).toHaveCount(0);
  }

  async enter(digits) {
    await this.page.keyboard.type(digits);
    await this.page.keyboard.press("Enter");
  }

  async choose(secret) {
    await expect(this.status).toHaveText("Choose your secret");
    await this.enter(secret);
    await expect(this.entry).toHaveAccessibleName("Your guess");
  }

  async guess(digits) {
    await expect(this.status).toHaveText("Your turn");
    const before = await this.own.rows.count();
    await this.enter(digits);
    await expect(this.own.rows).toHaveCount(before + 1);
  }

  async resign() {
    await this.button("Resign").click();
    await this.page.getByRole("dialog").getByRole("button", { name: "Resign" }).click();
  }
}

/** Seats two players, both in the lobby, at a new match. */
export async function pair(host, guest, terms) {
  await host.offer(terms);
  await guest.button(/^Play: /).click();
  for (const player of [host, guest]) await expect(player.status).toHaveText("Choose your secret");
}

/** Returns the two players in the order that they move, once both are ready. */
export async function inOrder(one, other) {
  await expect(one.status).toHaveText(/ turn$/);
  return (await one.status.textContent()) === "Your turn" ? [one, other] : [other, one];
}

/**
 * Starts a match, chooses the secrets, and returns the players in the order that they move. The
 * order is random, so both choose the same secret and a test's guesses get the same marks either
 * way.
 */
export async function begin(host, guest, secret, terms) {
  await pair(host, guest, terms);
  await host.choose(secret);
  await guest.choose(secret);
  return inOrder(host, guest);
}

export const marksOf = (row) =>
  row.locator(".tile").evaluateAll((tiles) => tiles.map((tile) => tile.dataset.mark));

export async function secondsOn(clock) {
  const [minutes, seconds] = (await clock.textContent()).split(":").map(Number);
  return minutes * 60 + seconds;
}
