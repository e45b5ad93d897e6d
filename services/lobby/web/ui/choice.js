import { el } from "./dom.js";

/**
 * Builds a row of radio buttons.
 * @template T
 * @param {string} legend
 * @param {[value: T, label: string][]} options
 * @param {NoInfer<T>} chosen
 * @param {(value: T) => void} choose
 */
export function choice(legend, options, chosen, choose) {
  const buttons = options.map(([value, label]) =>
    el(
      "label",
      {},
      el("input", {
        type: "radio",
        name: legend,
        checked: value === chosen,
        onchange: () => choose(value),
      }),
      el("span", {}, label),
    ),
  );
  return el("fieldset", {}, el("legend", {}, legend), el("div", { class: "choice" }, ...buttons));
}
