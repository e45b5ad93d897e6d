import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, test } from "@playwright/test";

/** This is the widest possible name, for testing layouts. */
export const LONG_NAME = "W".repeat(32);

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/** Runs axe. It is added to a page only once, because loading it takes longer than running it. */
async function findViolations(page, options) {
  if (await page.evaluate(() => !window.axe)) await page.evaluate(AXE);
  return page.evaluate(async (options) => (await window.axe.run(options)).violations, {
    resultTypes: ["violations"],
    ...options,
  });
}

/** Checks what is on screen, in both themes, for accessibility and for overflow. */
export async function inspect({ page }, screen, { scrolls = false } = {}) {
  await test.step(screen, async () => {
    await page.emulateMedia({ colorScheme: "light" });
    await saveScreenshot(page, `${screen} light`);
    const light = await findViolations(page);
    await page.emulateMedia({ colorScheme: "dark" });
    await saveScreenshot(page, `${screen} dark`);
    const dark = await findViolations(page, { runOnly: ["color-contrast"] });
    const violations = [...light, ...dark].flatMap(({ id, nodes }) =>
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

/** Saves a screenshot if the SCREENSHOTS environment variable names a folder. */
async function saveScreenshot(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (folder) await page.screenshot({ path: `${folder}/${test.info().project.name} ${name}.png` });
}
