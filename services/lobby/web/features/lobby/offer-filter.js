import { t } from "../../lib/i18n.js";
import { tabStorage } from "../../lib/storage.js";
import { el, setAttribute, setText } from "../../ui/dom.js";
import { icon } from "../../ui/icon.js";

/** @returns {[label: string, options: [query: string, label: string][]][]} */
const criteria = () => [
  [
    t("filter.clock"),
    [
      ["max_clock_ms=179999", t("filter.short")],
      ["min_clock_ms=180000&max_clock_ms=600000", t("filter.medium")],
      ["min_clock_ms=600001", t("filter.long")],
    ],
  ],
  [t("form.length"), [4, 5].map((length) => [`length=${length}`, t("terms.digits", { length })])],
  [
    t("form.format"),
    [
      ["format=positional", t("terms.positional")],
      ["format=totals", t("terms.totals")],
    ],
  ],
  [
    t("form.repeats"),
    [
      ["repeats=true", t("terms.repeats")],
      ["repeats=false", t("terms.distinct")],
    ],
  ],
];

/**
 * Builds the offer list's filter. It is stored only for this tab, because on a later visit a
 * forgotten filter would make the lobby look empty.
 * @param {() => void} changed
 */
export function offerFilter(changed) {
  const stored = tabStorage.get("filter");
  const selected = Array.isArray(stored) ? stored : [];
  const fields = criteria().map(([label, options], at) => {
    const select = el(
      "select",
      { id: `filter-${at}`, onchange: apply },
      el("option", { value: "" }, t("filter.any")),
      ...options.map(([value, text]) =>
        el("option", { value, selected: selected.includes(value) }, text),
      ),
    );
    return { select, root: el("div", {}, el("label", { for: select.id }, label), select) };
  });
  const panel = el("div", { class: "filters", id: "filters" }, ...fields.map(({ root }) => root));
  const count = el("span", { class: "badge" });
  const toggle = el(
    "button",
    {
      class: "icon-button",
      "aria-controls": "filters",
      onclick: () => open(Boolean(panel.hidden)),
    },
    icon("filter"),
    t("filter.toggle"),
    count,
  );

  const query = () => fields.map(({ select }) => select.value).filter(Boolean);
  const drawCount = () => setText(count, String(query().length || ""));

  /** @param {boolean} expanded */
  function open(expanded) {
    panel.hidden = !expanded;
    setAttribute(toggle, "aria-expanded", expanded);
  }

  function apply() {
    tabStorage.set("filter", query());
    drawCount();
    changed();
  }

  function clear() {
    for (const { select } of fields) select.value = "";
    toggle.focus();
    apply();
  }

  open(query().length > 0);
  drawCount();
  return { toggle, panel, query, clear };
}
