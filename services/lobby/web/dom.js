/** @typedef {Node | string | null | false} Child */
/** @typedef {string | number | boolean | null | ((event: any) => unknown)} Attribute */

/**
 * Builds an element. Strings become text nodes, so nothing a player wrote is ever parsed.
 * A function under `onclick` and the like is a listener.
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
  fill(node, ...children);
  return node;
}

/**
 * Replaces a node's children.
 * @param {Element} node
 * @param {Child[]} children
 */
export function fill(node, ...children) {
  node.replaceChildren(...children.filter((child) => child !== null && child !== false));
}

/**
 * Null removes an attribute. So does false, except in ARIA, where "false" has a meaning.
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
 * Leaves equal text alone, which spares the layout and a screen reader's place.
 * @param {Node} node
 * @param {string} text
 */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/**
 * A list that is drawn again and again. Rows that stay are left in place: one must not move from
 * under a finger, or lose the focus.
 * @template {{ id: string }} Item
 * @param {(item: Item) => Element} place builds a row, and puts it in the list
 * @returns {(items: Item[]) => void}
 */
export function steadyRows(place) {
  /** @type {Map<string, Element>} */
  const rows = new Map();
  return (items) => {
    for (const [id, node] of rows) {
      if (items.some((item) => item.id === id)) continue;
      node.remove();
      rows.delete(id);
    }
    for (const item of items) if (!rows.has(item.id)) rows.set(item.id, place(item));
  };
}

/**
 * Text for screen readers only.
 * @param {string} text
 */
export const spoken = (text) => el("span", { class: "spoken" }, text);
