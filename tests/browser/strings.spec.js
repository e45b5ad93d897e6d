import { expect, test } from "@playwright/test";
import { en } from "../../services/lobby/web/strings/en.js";
import { es } from "../../services/lobby/web/strings/es.js";
import { ONCE } from "./support/fixtures.js";

const SAME_IN_BOTH = ["player.badge"];
const placeholders = (text) => text.match(/\{\w+\}/g)?.sort() ?? [];

// The type check sees to it that the code asks only for keys which English has.
test("every string is translated, with the same placeholders", ONCE, () => {
  expect(Object.keys(es)).toEqual(Object.keys(en));
  for (const [key, english] of Object.entries(en)) {
    expect.soft(es[key].trim(), key).not.toBe("");
    if (!SAME_IN_BOTH.includes(key)) expect.soft(es[key], key).not.toBe(english);
    expect.soft(placeholders(es[key]), key).toEqual(placeholders(english));
  }
});
