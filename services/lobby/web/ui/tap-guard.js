// A finger that is already on its way lands on whatever is there when it arrives. So a control that
// has just appeared or moved by itself takes no tap for a moment. The keyboard is not affected.

/** A person needs about this long to see a change and stop their finger. */
const REACTION_MS = 600;

/** @type {WeakMap<Element, number>} */
const timers = new WeakMap();

/**
 * @param {Element} node
 * @param {number} [ms]
 */
export function ignoreTaps(node, ms = REACTION_MS) {
  node.setAttribute("data-ignores-taps", "");
  clearTimeout(timers.get(node));
  timers.set(
    node,
    setTimeout(() => node.removeAttribute("data-ignores-taps"), ms),
  );
}

/** @param {Element} node */
export const isIgnoringTaps = (node) => node.hasAttribute("data-ignores-taps");

/**
 * Guards each of these blocks whenever a change in the size of another moves it.
 * @param {HTMLElement[]} blocks
 * @param {AbortSignal} signal
 */
export function ignoreTapsWhenMoved(blocks, signal) {
  /** @type {number[]} */
  let tops = [];
  const observer = new ResizeObserver(() => {
    const before = tops;
    tops = blocks.map((block) => block.offsetTop);
    blocks.forEach((block, at) => (before[at] ?? tops[at]) !== tops[at] && ignoreTaps(block));
  });
  for (const block of blocks) observer.observe(block);
  signal.addEventListener("abort", () => observer.disconnect());
}
