// Lists what MDN says that a browser of the `browserslist` in package.json lacks. The linters' own
// plugins miss these kinds of feature, so their configurations forbid them by name.

import { createRequire } from "node:module";
import browserslist from "browserslist";

const { api, css, javascript } = createRequire(import.meta.url)("@mdn/browser-compat-data");

const MDN_NAMES = { ios_saf: "safari_ios", samsung: "samsunginternet_android" };

const browsers = browserslist().map((entry) => {
  const [name, version] = entry.split(" ");
  return [MDN_NAMES[name] ?? name, parseFloat(version)];
});

function isSupported({ __compat }) {
  const isIn = ([name, version]) =>
    [__compat.support[name]]
      .flat()
      .some(
        (since) =>
          !since.flags && parseFloat(String(since.version_added).replace("≤", "")) <= version,
      );
  return browsers.every(isIn);
}

/** Returns the name and the entry of each feature under a node of MDN's data. */
const childrenOf = (node) => Object.entries(node).filter(([name]) => name !== "__compat");
const descendantsOf = (node) =>
  childrenOf(node).flatMap((child) => [child, ...descendantsOf(child[1])]);

/** Returns the names that no supported feature among these has. */
function unsupportedNames(features) {
  const supported = features.filter(([, feature]) => !feature.__compat || isSupported(feature));
  const allowed = new Set(supported.map(([name]) => name));
  return [...new Set(features.map(([name]) => name))].filter((name) => !allowed.has(name));
}

export const cssFunctions = unsupportedNames(descendantsOf(css.types));

/** MDN has one entry for all the units of container queries, without their names. */
export const cssUnits = [
  "cqw",
  "cqh",
  "cqi",
  "cqb",
  "cqmin",
  "cqmax",
  ...unsupportedNames(childrenOf(css.types.length)),
];

/** Such as `{ object: "AbortSignal", property: "timeout" }`. The type check finds JavaScript's own. */
export const staticMembers = childrenOf(api).flatMap(([object, members]) =>
  unsupportedNames(childrenOf(members))
    .filter((name) => name.endsWith("_static"))
    .map((name) => ({ object, property: name.replace("_static", "") })),
);

const membersOf = (interfaces) => interfaces.flatMap(([, members]) => childrenOf(members));
const nowhere = new Set(
  unsupportedNames(membersOf([...childrenOf(api), ...childrenOf(javascript.builtins)])),
);
const pageInterfaces = childrenOf(api).filter(([name]) =>
  /(Element|Event|Document|Node|Response|Blob)$/.test(name),
);

/** Such as `showPopover`. A linter can't see an object's type, so it is a name that no older type has. */
export const methods = membersOf(pageInterfaces)
  .map(([name]) => name)
  .filter((name) => nowhere.has(name));
