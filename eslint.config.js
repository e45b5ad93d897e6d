import js from "@eslint/js";
import compat from "eslint-plugin-compat";
import importPlugin from "eslint-plugin-import-x";
import globals from "globals";
import { methods, staticMembers } from "./tests/browser/unsupported.js";

const parsesMarkup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Players choose their names, so text never goes in as markup. Use `el`.",
}));

const TOO_NEW = "A browser of the `browserslist` in package.json lacks this.";

const WEB = "services/lobby/web";
/** The client's folders, from the lowest layer up. None may import from a later one. */
const LAYERS = ["lib", "net", "ui", "features", "app"].map((name) => `${WEB}/${name}`);
const upwardImports = LAYERS.slice(0, -1).map((target, at) => ({
  target,
  from: LAYERS.slice(at + 1),
}));

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error" } },
  {
    files: [`${WEB}/**/*.js`],
    plugins: { compat, import: importPlugin },
    // This is the newest syntax that the `browserslist` in package.json allows.
    languageOptions: { ecmaVersion: 2022, globals: globals.browser },
    // The client checks that a browser has each of these before it uses it.
    settings: {
      lintAllEsApis: true,
      polyfills: ["navigator.wakeLock", "Notification", "location.ancestorOrigins"],
    },
    rules: {
      "compat/compat": "error",
      "no-console": "error",
      "no-restricted-properties": [
        "error",
        ...parsesMarkup,
        ...staticMembers.map((member) => ({ ...member, message: TOO_NEW })),
      ],
      "import/no-cycle": "error",
      "import/no-restricted-paths": ["error", { zones: upwardImports }],
      // The server removes comments and indentation line by line, which would alter such a string.
      "no-multi-str": "error",
      "no-restricted-syntax": [
        "error",
        {
          selector: "TemplateElement[value.raw=/\\n/]",
          message: "A string must not span lines. Use `\\n`.",
        },
        { selector: "StaticBlock", message: TOO_NEW },
        {
          selector: `CallExpression[optional=false][callee.property.type=Identifier][callee.property.name=/^(${methods.join("|")})$/]`,
          message: TOO_NEW,
        },
      ],
    },
  },
  { files: ["tests/bench/**", "examples/**"], languageOptions: { globals: globals.node } },
  { files: ["examples/portal/page.js"], languageOptions: { globals: globals.browser } },
  {
    files: ["deploy/k6/**"],
    languageOptions: { globals: { ...globals.worker, __ENV: "readonly" } },
  },
  {
    files: ["tests/{browser,engines}/**"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: {
      // Playwright reads a fixture's needs from its first parameter, which must be a pattern.
      "no-empty-pattern": ["error", { allowObjectPatternsAsParameters: true }],
      "no-restricted-properties": [
        "error",
        { property: "waitForTimeout", message: "Wait for a condition, not for a time." },
      ],
    },
  },
];
