/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { StringKey } from "../../lib/string-keys.js" */
/** @import { Row } from "../../net/protocol.js" */
import { t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { el, setChildren } from "../../ui/dom.js";
import { guessRow, legend, secretRow } from "../../ui/tiles.js";

/**
 * @param {string} secret
 * @param {Omit<Row, "index">} guess
 * @param {StringKey} caption
 */
const example = (secret, guess, caption) =>
  el(
    "figure",
    { class: "card example" },
    el("span", {}, t("rules.secret")),
    secretRow(secret, "", secret.length),
    el("span", {}, t("rules.guess")),
    guessRow({ index: 0, ...guess }),
    el("figcaption", {}, t(caption)),
  );

/** @param {"marks" | "repeats" | "totals" | "clocks" | "end"} name */
const section = (name) => [el("h2", {}, t(`rules.${name}`)), el("p", {}, t(`rules.${name}.text`))];

/**
 * Shows the rules, with examples.
 * @param {ScreenContext} context
 */
export function screen({ root }) {
  root.className = "rules";
  setChildren(
    root,
    el("h1", {}, t("rules.title")),
    el("p", { class: "lead" }, t("rules.lead")),
    el("a", { class: "button", href: pathTo("learn") }, t("learn.title")),
    ...section("marks"),
    legend(),
    example(
      "40719",
      { digits: "47253", marks: ["exact", "present", "absent", "absent", "absent"] },
      "rules.marks.example",
    ),
    ...section("repeats"),
    example(
      "11234",
      { digits: "51111", marks: ["absent", "exact", "present", "absent", "absent"] },
      "rules.repeats.example",
    ),
    ...section("totals"),
    example("0358", { digits: "0519", exact: 1, present: 1 }, "rules.totals.example"),
    ...section("clocks"),
    ...section("end"),
    el("a", { class: "button primary", href: pathTo("lobby") }, t("nav.toLobby")),
  );
}
