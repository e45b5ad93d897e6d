import AxeBuilder from "@axe-core/playwright";
import { expect, test } from "@playwright/test";

/** As wide as a name can be, to strain every layout. */
export const LONG_NAME = "W".repeat(32);

/** Checks what is on screen, in both themes, for accessibility and for overflow. */
export async function inspect({ page }, screen, { scrolls = false } = {}) {
  await test.step(screen, async () => {
    const axe = () => new AxeBuilder({ page }).setLegacyMode();
    await page.emulateMedia({ colorScheme: "light" });
    await photograph(page, `${screen} light`);
    const light = await axe().analyze();
    await page.emulateMedia({ colorScheme: "dark" });
    await photograph(page, `${screen} dark`);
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

/** With SCREENSHOTS naming a folder, keeps a picture of each screen there. */
async function photograph(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (folder) await page.screenshot({ path: `${folder}/${test.info().project.name} ${name}.png` });
}
