import { el, setAttribute } from "./dom.js";
import { showError } from "./notices.js";

/**
 * Builds a button that is marked as busy until its request is answered, and shows any error.
 * @param {Parameters<typeof el>[1]} attributes
 * @param {string} label
 * @param {() => Promise<unknown>} request
 */
export function busyButton(attributes, label, request) {
  const button = el("button", { ...attributes, onclick: press }, label);
  async function press() {
    if (button.ariaBusy === "true") return;
    setAttribute(button, "aria-busy", true);
    await request().catch(showError);
    setAttribute(button, "aria-busy", false);
  }
  return button;
}
