/** @typedef {Node | string | null | false} Child */
/** @typedef {string | number | boolean | null | ((event: any) => unknown)} Attribute */

/**
 * Builds an element. Strings become text nodes, so text from a player is never parsed as markup. A
 * function under a name such as `onclick` is added as a listener.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, Attribute>} [attributes]
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else setAttribute(node, name, value);
  }
  setChildren(node, ...children);
  return node;
}

/**
 * Replaces a node's children.
 * @param {Element} node
 * @param {Child[]} children
 */
export function setChildren(node, ...children) {
  node.replaceChildren(...children.filter((child) => child !== null && child !== false));
}

/**
 * Sets an attribute, or removes it if the value is null. False also removes it, except for ARIA
 * attributes, where "false" has a meaning.
 * @param {Element} node
 * @param {string} name
 * @param {string | number | boolean | null} value
 */
export function setAttribute(node, name, value) {
  const aria = name.startsWith("aria-");
  if (value === null || (value === false && !aria)) node.removeAttribute(name);
  else node.setAttribute(name, value === true && !aria ? "" : String(value));
}

/**
 * Sets a node's text only if it differs, which avoids a layout and keeps a screen reader's
 * position.
 * @param {Node} node
 * @param {string} text
 */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/**
 * Builds text that only screen readers get.
 * @param {string} text
 */
export const screenReaderText = (text) => el("span", { class: "sr-only" }, text);
