import js from "@eslint/js";
import globals from "globals";

const parsesMarkup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Players choose their names, so text never goes in as markup. Use `el`.",
}));

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error" } },
  {
    files: ["services/lobby/web/**"],
    languageOptions: { globals: globals.browser },
    rules: { "no-console": "error", "no-restricted-properties": ["error", ...parsesMarkup] },
  },
  { files: ["tests/bench/**"], languageOptions: { globals: globals.node } },
  {
    files: ["deploy/k6/**"],
    languageOptions: { globals: { ...globals.worker, __ENV: "readonly" } },
  },
  {
    files: ["tests/browser/**"],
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
