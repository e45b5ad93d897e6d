import { expect, test } from "./support/fixtures.js";
import { pair } from "./support/player.js";

test.beforeEach(async ({ ana, beto }) => {
  await pair(ana, beto);
  await ana.resign();
});

test("a rematch can be withdrawn, declined, and asked for again", async ({ ana, beto }) => {
  await ana.press("Rematch");
  await expect(ana.result).toContainText("Waiting for Beto to accept.");
  await expect(beto.result).toContainText("Ana wants a rematch.");
  await ana.press("Cancel");
  await expect(beto.button("Rematch")).toBeVisible();
  await expect(beto.result).not.toContainText("declined");
  await Promise.all([beto.page.reload(), beto.page.waitForResponse("**/rematch")]);
  await expect(beto.result).not.toContainText("declined");

  await ana.press("Rematch");
  await beto.press("Decline");
  await expect(ana.result).toContainText("Beto declined a rematch.");
  await ana.page.reload();
  await expect(ana.result).toContainText("Beto declined a rematch.");

  await ana.follow("Review");
  await beto.press("Rematch");
  await ana.follow(/^Your rival wants a rematch/);
  await ana.press("Accept rematch");
  for (const player of [ana, beto]) await expect(player.status).toHaveText("Choose your secret");
});

test("a rival who moves on is not waited for", async ({ ana, beto }) => {
  await ana.press("Rematch");
  await beto.follow("Go to the lobby");
  await expect(ana.result).toContainText("Beto declined a rematch.");
  await beto.press(/^Play now/);
  await beto.press("Easy");
  await expect(ana.result).toContainText("Beto is in another match.");
  await expect(ana.button("Rematch")).toBeDisabled();
});

test("a rival who closes the page shows as gone", async ({ ana, beto }) => {
  await beto.page.close();
  await expect(ana.result).toContainText("Beto has left.");
});

test("the series keeps its score", async ({ ana, beto }) => {
  async function again(loser, score) {
    await ana.press("Rematch");
    await beto.press("Accept rematch");
    await expect(loser.status).toHaveText("Choose your secret");
    await expect(ana.page.locator(".score")).toHaveText(score);
    await loser.resign();
  }
  await again(beto, "0–1");
  await expect(ana.result).toContainText("The series is level at 1–1.");
  await again(beto, "1–1");
  await expect(ana.result).toContainText("You lead the series 2–1.");
  await expect(beto.result).toContainText("Ana leads the series 2–1.");
  await expect(beto.page.locator(".score")).toHaveText("1–2");
});
