// The linters must catch what the oldest supported browsers lack, or their passing means nothing.

import { join } from "node:path";
import { ESLint } from "eslint";
import stylelint from "stylelint";
import { ONCE, expect, test } from "./support/fixtures.js";
import { WEB } from "./support/strings.js";

test("the style sheets' linter finds what iOS 15.4 lacks", ONCE, async () => {
  const lines = [
    "a { color: light-dark(#fff, #000) }",
    "a { --ink: color-mix(in srgb, red, blue) }",
    "@container (min-width: 1px) { a { color: red } }",
    "@media (width > 1px) { a { color: red } }",
    "a { width: 1cqw }",
    "a { & b { color: red } }",
    "a:user-invalid { color: red }",
  ];
  const code = [...lines, "a:has(b) { height: 100dvh }"].join("\n");
  const { results } = await stylelint.lint({ code, codeFilename: join(WEB, "new.css") });
  expect(new Set(results[0].warnings.map(({ line }) => lines[line - 1]))).toEqual(new Set(lines));
});

test("the scripts' linter finds what iOS 15.4 lacks", ONCE, async () => {
  const lines = [
    "AbortSignal.timeout(1);",
    "URL.canParse('');",
    "/(?<=a)b/.test('');",
    "new CompressionStream('gzip');",
    "document.body.showPopover();",
    "export class A { static { this.a = 1; } }",
  ];
  const code = [...lines, "[1].at(-1);"].join("\n");
  const [{ messages }] = await new ESLint().lintText(code, { filePath: join(WEB, "new.js") });
  expect(new Set(messages.map(({ line }) => lines[line - 1]))).toEqual(new Set(lines));
});
