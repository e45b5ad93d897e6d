// Applies the host's colour and the chosen theme before the page is first drawn. It is not a module,
// because modules run only afterwards, and the page would flash in other colours.
try {
  const meta = (/** @type {string} */ name) =>
    document.querySelector(`meta[name=${name}]`)?.getAttribute("content") ?? "";
  const { dataset, style } = document.documentElement;
  style.cssText = meta("accent");
  dataset.theme =
    new URLSearchParams(location.hash.slice(1)).get("theme") ??
    JSON.parse(localStorage[`picas${meta("base-path")}.theme`]);
} catch {
  // No theme has been chosen, or the browser blocks storage. The device's own theme applies.
}
