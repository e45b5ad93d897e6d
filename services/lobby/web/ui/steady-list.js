// A list that changes while the player is looking at it, without moving the rows that remain.

import { el } from "./dom.js";
import { ignoreTaps } from "./tap-guard.js";

/** A gap is left for this long before it is reused or removed. By then no finger is aiming at it. */
const GAP_MS = 5_000;

/**
 * A row that goes leaves a gap of its own height. A new row fills an old gap, or goes at the end.
 * @template {{ id: string }} Item
 * @param {HTMLElement} list
 * @param {object} options
 * @param {(item: Item) => HTMLElement} options.buildRow
 * @param {string} options.gapText
 * @param {(item: Item) => boolean} [options.goesFirst]
 */
export function steadyList(list, { buildRow, gapText, goesFirst = () => false }) {
  /** @type {Map<string, { node: HTMLElement, json: string }>} */
  const rows = new Map();
  /**
   * This holds each gap, with the time at which it opened.
   * @type {Map<Element, number>}
   */
  const gaps = new Map();

  /** @param {Element | null} node */
  const isOldGap = (node) => performance.now() - (node ? (gaps.get(node) ?? NaN) : NaN) >= GAP_MS;

  /**
   * @param {Element} old
   * @param {HTMLElement} node
   */
  function replace(old, node) {
    const hadFocus = old.contains(document.activeElement);
    node.style.minHeight = `${old.getBoundingClientRect().height}px`;
    old.replaceWith(node);
    gaps.delete(old);
    if (hadFocus) (node.querySelector("button") ?? node).focus({ preventScroll: true });
  }

  /** @param {Item} item */
  function put(item) {
    const known = rows.get(item.id);
    const json = JSON.stringify(item);
    if (known?.json === json) return;
    const node = buildRow(item);
    const place = known?.node ?? (goesFirst(item) ? null : [...list.children].find(isOldGap));
    if (place) replace(place, node);
    else list[goesFirst(item) ? "prepend" : "append"](node);
    rows.set(item.id, { node, json });
  }

  return {
    /** @param {Item[]} items */
    show(items) {
      const tops = new Map([...rows].map(([id, { node }]) => [id, node.offsetTop]));
      const wanted = new Set(items.map(({ id }) => id));
      for (const [id, { node }] of rows) {
        if (wanted.has(id)) continue;
        const gap = el("li", { class: "gap", tabindex: -1 }, gapText);
        replace(node, gap);
        gaps.set(gap, performance.now());
        rows.delete(id);
      }
      items.forEach(put);
      while (list.lastElementChild && isOldGap(list.lastElementChild)) {
        gaps.delete(list.lastElementChild);
        list.lastElementChild.remove();
      }
      const moved = [...rows].filter(([id, { node }]) => node.offsetTop !== tops.get(id));
      for (const [, { node }] of moved) ignoreTaps(node);
    },

    /** Empties the list, for when the player has asked for a different one. */
    clear() {
      rows.clear();
      gaps.clear();
      list.replaceChildren();
    },
  };
}
