import { el, setAttribute, setText } from "./dom.js";

/**
 * Builds a slider with one step for each value.
 * @param {string} label
 * @param {object} options
 * @param {number[]} options.values
 * @param {number} options.chosen
 * @param {(value: number) => string} options.format
 * @param {(value: number) => void} options.choose
 */
export function slider(label, { values, chosen, format, choose }) {
  const id = label.replaceAll(" ", "-");
  const shown = el("b", { "aria-hidden": true });
  const input = el("input", {
    id,
    type: "range",
    max: values.length - 1,
    value: values.indexOf(chosen),
  });

  /** @param {number} value */
  function show(value) {
    setText(shown, format(value));
    setAttribute(input, "aria-valuetext", format(value));
  }

  input.oninput = () => {
    show(values[input.valueAsNumber]);
    choose(values[input.valueAsNumber]);
  };
  show(chosen);
  return el("div", { class: "slider" }, el("label", { for: id }, label), shown, input);
}
