import AxeBuilder from "@axe-core/playwright";
import { DESKTOP, PHONE, expect, test } from "./support/fixtures.js";
import { inOrder } from "./support/player.js";

/** As wide as a name can be, to strain every layout. */
const LONG_NAME = "W".repeat(32);

/** Checks what is on screen, in both themes, for accessibility and for overflow. */
async function inspect({ page }, screen, { scrolls = false } = {}) {
  await test.step(screen, async () => {
    const axe = () => new AxeBuilder({ page }).setLegacyMode();
    await page.emulateMedia({ colorScheme: "light" });
    const light = await axe().analyze();
    await page.emulateMedia({ colorScheme: "dark" });
    const dark = await axe().withRules("color-contrast").analyze();
    const violations = [...light.violations, ...dark.violations].flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    expect.soft(violations).toEqual([]);

    const { width, height } = page.viewportSize();
    const size = await page
      .locator("html")
      .evaluate((html) => [html.scrollWidth, html.scrollHeight]);
    expect.soft(size[0], "the page's width").toBeLessThanOrEqual(width);
    if (!scrolls) expect.soft(size[1], "the page's height").toBeLessThanOrEqual(height);
  });
}

for (const [size, device] of Object.entries({ phone: PHONE, desktop: DESKTOP })) {
  test(`the screens around a match are accessible on a ${size}`, async ({ arrive }) => {
    const [ana, rival] = [await arrive("Ana", device), await arrive(LONG_NAME, device)];
    await rival.offer();
    await ana.offer();
    await expect(ana.offers).toHaveCount(2);
    await inspect(ana, "lobby", { scrolls: true });

    await ana.button("Settings: Ana").click();
    await inspect(ana, "settings", { scrolls: true });
    await ana.page.keyboard.press("Escape");
    await ana.button("Make an offer").click();
    await inspect(ana, "terms", { scrolls: true });

    await rival.offer({ invite: true });
    await inspect(rival, "invitation to send");
    await ana.visit(rival.path);
    await expect(ana.button("Accept and play")).toBeVisible();
    await inspect(ana, "invitation received");

    await ana.page.getByRole("link", { name: "Rules" }).click();
    await inspect(ana, "rules", { scrolls: true });
  });

  test(`a match is accessible on a ${size}, and fits it`, async ({ arrive }) => {
    const [ana, rival] = [await arrive("Ana", device), await arrive(LONG_NAME, device)];
    await rival.offer();
    await ana.button(/^Play/).click();
    await rival.choose("11234");
    await inspect(ana, "choosing");

    await ana.choose("11234");
    for (const player of await inOrder(ana, rival)) await player.guess("51321");
    await inspect(ana, "playing");

    const spectator = await arrive(null, { ...device, path: ana.path });
    await expect(spectator.own.rows).toHaveCount(1);
    await inspect(spectator, "watching");

    await rival.button("Resign").click();
    await inspect(rival, "resigning");
    await ana.resign();
    await expect(rival.page.getByRole("dialog")).toHaveCount(0);
    await rival.button("Rematch").click();
    await expect(ana.button("Accept rematch")).toBeVisible();
    await inspect(ana, "result");

    await ana.page.getByRole("link", { name: "Go to the lobby" }).click();
    await rival.page.getByRole("link", { name: "Go to the lobby" }).click();
    await rival.offer({ choices: ["Totals only"] });
    await ana.button(/^Play.*Totals only/).click();
    for (const player of [ana, rival]) await player.choose("11234");
    for (const player of await inOrder(ana, rival)) await player.guess("19999");
    await rival.page.close();
    await expect(ana.status).toContainText("to return or forfeit");
    await inspect(ana, "totals, with the rival away");
  });
}

test("the page comes from one origin, under a strict policy", async ({ ana }) => {
  const origins = new Set();
  ana.page.on("request", (request) => origins.add(new URL(request.url()).origin));
  const response = await ana.page.reload();
  await expect(ana.button("Settings: Ana")).toBeVisible();
  expect([...origins]).toEqual([ana.link.url]);
  const policy = response.headers()["content-security-policy"];
  expect(policy).toContain("default-src 'none'");
  expect(policy).not.toContain("unsafe");
});
