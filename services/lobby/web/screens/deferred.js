import { el, fill } from "../dom.js";
import { loading } from "../parts/placeholder.js";
import { t } from "../text.js";

/** @type {Map<string, Promise<unknown>>} */
const sheets = new Map();

/** @param {string} name */
function loadSheet(name) {
  const href = new URL(`../styles/${name}.css`, import.meta.url).href;
  const loaded =
    sheets.get(name) ??
    new Promise((onload, onerror) =>
      document.head.append(el("link", { rel: "stylesheet", href, onload, onerror })),
    );
  sheets.set(name, loaded);
  return loaded;
}

/**
 * A screen whose code and styles are left out of the first load, and fetched when it is opened.
 * @template Code
 * @param {string} name of its style sheet, and its class
 * @param {Promise<Code>} code
 * @param {(code: Code) => Node} build
 * @param {AbortSignal} signal
 */
export function deferredScreen(name, code, build, signal) {
  const root = el("main", { class: "centred" }, loading());
  Promise.all([code, loadSheet(name)]).then(
    ([loaded]) => {
      if (signal.aborted) return;
      root.className = name;
      fill(root, build(loaded));
    },
    () => {
      // A browser remembers a failed import for as long as the page lives.
      const retry = { class: "button primary", onclick: () => location.reload() };
      fill(
        root,
        el(
          "div",
          { class: "card notice" },
          el("h1", {}, t("net.failed")),
          el("p", {}, t("error.offline")),
          el("button", retry, t("net.retry")),
        ),
      );
    },
  );
  return root;
}
