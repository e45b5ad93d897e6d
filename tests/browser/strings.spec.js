import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ONCE, expect, test } from "./support/fixtures.js";
import { FOLDERS, WEB, entriesOf } from "./support/strings.js";

const en = Object.fromEntries(await entriesOf(FOLDERS, "en"));
const es = Object.fromEntries(await entriesOf(FOLDERS, "es"));

const SAME_IN_BOTH = ["player.badge", "kind.arena"];
const placeholders = (text) => text.match(/\{\w+\}/g)?.sort() ?? [];

// The type check ensures that the code uses only keys that exist in English.
test("every string is translated, with the same placeholders", ONCE, () => {
  expect(Object.keys(es)).toEqual(Object.keys(en));
  for (const [key, english] of Object.entries(en)) {
    expect.soft(es[key].trim(), key).not.toBe("");
    if (!SAME_IN_BOTH.includes(key)) expect.soft(es[key], key).not.toBe(english);
    expect.soft(placeholders(es[key]), key).toEqual(placeholders(english));
  }
});

test("no key is defined in two folders", ONCE, async () => {
  expect((await entriesOf(FOLDERS, "en")).map(([key]) => key)).toEqual(Object.keys(en));
});

/** Returns the keys that a module names, in full or by the start of a template or by `plural`. */
function keysUsedBy(path) {
  const code = readFileSync(join(WEB, path), "utf8");
  const prefixes = [
    ...[...code.matchAll(/`(?!count)([\w.]+\.)\$\{/g)].map(([, prefix]) => prefix),
    ...[...code.matchAll(/plural\("(\w+)"/g)].map(([, noun]) => `count.${noun}.`),
  ];
  const isUsed = (key) =>
    code.includes(`"${key}"`) || prefixes.some((prefix) => key.startsWith(prefix));
  return Object.keys(en).filter(isUsed);
}

test("every route loads the strings that its code uses", ONCE, async ({ server }) => {
  for (const [name, path] of Object.entries(JSON.parse(readFileSync(join(WEB, "routes.json"))))) {
    const html = await (await fetch(server.url + path.replace(/\{\w+\}/g, "x"))).text();
    const modules = [...html.matchAll(/"\/assets\/\w+\/([^"]+\.js)"/g)].map(([, file]) => file);
    expect(modules).toContain(`features/${name}/screen.js`);
    const folders = modules
      .filter((file) => file.endsWith("strings.en.js"))
      .map((file) => dirname(file));
    const loaded = Object.fromEntries(await entriesOf(folders, "en"));
    expect
      .soft(
        modules.flatMap(keysUsedBy).filter((key) => !(key in loaded)),
        name,
      )
      .toEqual([]);
  }
});

test("every part loads the strings that its code uses", ONCE, async ({ page, server }) => {
  await page.goto(server.url);
  const parts = JSON.parse(await page.locator("#parts").textContent());
  for (const [name, { files, strings }] of Object.entries(parts)) {
    const loaded = Object.fromEntries(await entriesOf([...strings, "ui"], "en"));
    expect
      .soft(
        files.flatMap(keysUsedBy).filter((key) => !(key in loaded)),
        name,
      )
      .toEqual([]);
  }
});
