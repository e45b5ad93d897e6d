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

/** Runs in a page: lists the controls that are too small for a finger, and the text that does not fit. */
function findLayoutFaults() {
  const MIN_TARGET_PX = 44;
  /** A name that is longer than this may be cut short. */
  const WHOLE_NAME_LENGTH = 14;
  const faults = [];
  const scope = document.querySelector("dialog[open]") ?? document.body;
  const isClipped = (node) =>
    !!node && (getComputedStyle(node).clipPath !== "none" || isClipped(node.parentElement));
  const hasBrokenWord = (node) =>
    [...node.childNodes]
      .filter((child) => child instanceof Text)
      .some((text) =>
        [...text.data.matchAll(/\p{L}+/gu)].some(({ 0: word, index }) => {
          const range = new Range();
          range.setStart(text, index);
          range.setEnd(text, index + word.length);
          const lines = new Set([...range.getClientRects()].map(({ top }) => top));
          return word.length <= WHOLE_NAME_LENGTH && lines.size > 1;
        }),
      );
  for (const node of scope.querySelectorAll("*")) {
    if (!node.checkVisibility() || isClipped(node)) continue;
    const { width, height } = node.getBoundingClientRect();
    const isTarget = node.matches("a, button, input, select, summary, textarea");
    if (isTarget && Math.round(Math.min(width, height)) < MIN_TARGET_PX)
      faults.push(`${width} by ${height}: ${node.outerHTML}`);
    const hasText = [...node.childNodes].some(
      (child) => child instanceof Text && child.data.trim(),
    );
    if (!hasText || (node.matches("bdi") && node.textContent.length > WHOLE_NAME_LENGTH)) continue;
    if (hasBrokenWord(node)) faults.push(`breaks a word: ${node.outerHTML}`);
    // An inline element has no box of its own for its text to overflow.
    let box = node;
    while (getComputedStyle(box).display === "inline") box = box.parentElement;
    const isCutBelow =
      getComputedStyle(box).overflowY === "hidden" && box.scrollHeight > box.clientHeight + 3;
    if (box.scrollWidth > box.clientWidth + 1 || isCutBelow)
      faults.push(`overflows: ${node.outerHTML}`);
  }
  return faults;
}

/** Checks what is on screen, in both themes, for accessibility, the size of targets and overflow. */
export async function inspect({ page }, screen, { scrolls = false } = {}) {
  await test.step(screen, async () => {
    // Controls that take no tap yet may not be drawn yet.
    await expect(page.locator("[data-ignores-taps]")).toHaveCount(0);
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
    expect.soft(await page.evaluate(findLayoutFaults)).toEqual([]);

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
  if (folder)
    await page.screenshot({
      path: `${folder}/${test.info().project.name} ${name}.png`,
      fullPage: !(await page.getByRole("dialog").count()),
    });
}
