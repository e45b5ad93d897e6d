// Checks the style sheets against the `browserslist` in package.json.

import { cssFunctions, cssUnits } from "./tests/browser/unsupported.js";

/** A browser that lacks one of these shows the page a little less polished, and loses nothing else. */
const OPTIONAL = [
  "at-rules.media.forced-colors",
  "properties.-webkit-tap-highlight-color",
  "properties.accent-color",
  "properties.overscroll-behavior",
  "properties.scrollbar-color",
  "properties.scrollbar-width",
  "properties.text-size-adjust",
  "properties.text-wrap",
  // Old Safari draws it without rounded corners.
  "properties.outline",
  // Old Safari lacks these values only in a flex container, and we use them in grids.
  "properties.align-content.flex_context.start_end",
];

export default {
  plugins: ["stylelint-browser-compat"],
  rules: {
    "plugin/browser-compat": [true, { allow: { features: OPTIONAL } }],
    "function-disallowed-list": cssFunctions,
    "unit-disallowed-list": cssUnits,
    "declaration-property-value-disallowed-list": { "/^grid/": [/subgrid/] },
    "max-nesting-depth": 0,
  },
};
