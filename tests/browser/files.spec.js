import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "@playwright/test";
import { en } from "../../services/lobby/web/strings/en.js";
import { es } from "../../services/lobby/web/strings/es.js";

const WEB = join(import.meta.dirname, "../../services/lobby/web");
const placeholders = (text) => text.match(/\{\w+\}/g)?.sort() ?? [];

// The type check sees to it that the code asks only for keys which English has.
test("every string is translated, with the same placeholders", () => {
  expect(Object.keys(es)).toEqual(Object.keys(en));
  for (const [key, english] of Object.entries(en)) {
    expect.soft(es[key].trim(), key).not.toBe("");
    expect.soft(es[key], key).not.toBe(english);
    expect.soft(placeholders(es[key]), key).toEqual(placeholders(english));
  }
});

test("the whole client is under 100 KB compressed", () => {
  const bytes = readdirSync(WEB, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => gzipSync(readFileSync(join(entry.parentPath, entry.name))).length)
    .reduce((sum, size) => sum + size);
  expect(bytes).toBeLessThan(100_000);
});
