// Applies the chosen theme before the page is first drawn. It is not a module, because modules run
// only afterwards, and the page would flash in the other theme.
try {
  const base = document.querySelector("meta[name=base-path]")?.getAttribute("content");
  document.documentElement.dataset.theme = JSON.parse(localStorage[`picas${base}.theme`]);
} catch {
  // No theme has been chosen, or the browser blocks storage. The device's own theme applies.
}
