import { ONCE, expect, test } from "./support/fixtures.js";
import { pair } from "./support/player.js";

test("an offer shows its terms to others until it is cancelled", async ({ ana, beto }) => {
  await ana.offer({ choices: ["4 digits", "All distinct", "Totals only"], clock: "End" });
  await expect(beto.offers.getByRole("heading")).toHaveText("Ana");
  const terms = ["60 min", "4 digits", "Totals only", "All distinct"];
  await expect(beto.offers.getByRole("listitem")).toHaveText(terms);

  await ana.page.reload();
  await ana.button(/^Cancel/).click();
  await expect(ana.offers).toHaveCount(0);
  await expect(beto.offers).toHaveCount(0);
});

test("a sixth offer is refused, with the reason", async ({ ana }) => {
  for (let made = 0; made < 5; made++) await ana.offer({ clock: "ArrowLeft" });
  await ana.button("Make an offer").click();
  await ana.page.getByRole("slider").press("End");
  await ana.button("Post the offer").click();
  await expect(ana.page.getByRole("dialog")).toContainText("You can have five at most.");
});

test("an invitation waits for a host who has left to send it", async ({ ana, beto }) => {
  await ana.offer({ invite: true });
  const link = await ana.page.getByLabel("Invitation link").inputValue();
  await ana.page.goto("about:blank");

  await beto.visit(new URL(link).pathname);
  await expect(beto.page.getByRole("heading")).toHaveText("Ana challenges you");
  await beto.button("Accept and play").click();
  await expect(beto.page.getByText("Waiting for Ana to come back.")).toBeVisible();

  await ana.page.goto(link);
  for (const player of [ana, beto]) await expect(player.status).toHaveText("Choose your secret");
});

test("a hostile name stays text", ONCE, async ({ openPlayer, beto }) => {
  const name = "<img src=x onerror=f()>{name}$&";
  const eve = await openPlayer(null);
  await eve.button(/^Settings: Guest \d+/).click();
  await eve.page.getByLabel("Your name").fill(name);
  await eve.page.keyboard.press("Enter");
  await expect(eve.button(`Settings: ${name}`)).toBeVisible();

  await pair(eve, beto);
  await expect(beto.rival.root.getByRole("heading")).toHaveText(name);
  await eve.resign();
  await expect(beto.result).toContainText(`${name} resigned.`);
  for (const { page } of [eve, beto]) await expect(page.locator("img")).toHaveCount(0);
});

test("the language follows the browser until the player chooses", async ({ openPlayer }) => {
  const { page } = await openPlayer("Ana", { locale: "es-CO" });
  await expect(page.locator("html")).toHaveAttribute("lang", "es");
  await page.getByRole("button", { name: "Ajustes" }).click();
  await page.getByRole("radio", { name: "Oscuro" }).check();
  await page.getByRole("radio", { name: "English" }).click();
  await expect(page.getByRole("radio", { name: "Dark" })).toBeChecked();
  await expect(page.getByRole("radio", { name: "English" })).toBeFocused();
  await page.reload();
  await expect(page.getByRole("heading", { name: "Open offers" })).toBeVisible();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test.describe(() => {
  test.use({ failedRequests: true });

  test("a name that is too long is refused, with the reason", ONCE, async ({ ana }) => {
    await ana.button("Settings: Ana").click();
    await ana.page.getByLabel("Your name").fill("a".repeat(33));
    await ana.button("Save").click();
    await expect(ana.page.getByRole("dialog")).toContainText("Use 1 to 32 visible characters.");
  });

  test("a link to nothing says so", ONCE, async ({ ana }) => {
    await ana.visit(`/m/${"A".repeat(22)}`);
    await expect(ana.page.getByRole("heading")).toHaveText("No match here");
    await ana.visit(`/o/${"A".repeat(22)}`);
    await expect(ana.page.getByRole("heading")).toHaveText("This offer is closed");
  });
});
