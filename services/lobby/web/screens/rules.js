/** @import { Row } from "../net/protocol.js" */
/** @import { Key } from "../text.js" */
import { el } from "../dom.js";
import { guessRow, legend, secretRow } from "../parts/tiles.js";
import { t } from "../text.js";

/**
 * @param {string} secret
 * @param {Omit<Row, "index">} guess
 * @param {Key} moral
 */
const example = (secret, guess, moral) =>
  el(
    "figure",
    { class: "card example" },
    el("span", {}, t("rules.secret")),
    secretRow(secret, "", secret.length),
    el("span", {}, t("rules.guess")),
    guessRow({ index: 0, ...guess }),
    el("figcaption", {}, t(moral)),
  );

/** @param {"marks" | "repeats" | "totals" | "clocks" | "end"} topic */
const section = (topic) => [
  el("h2", {}, t(`rules.${topic}`)),
  el("p", {}, t(`rules.${topic}.text`)),
];

export const rulesScreen = () =>
  el(
    "main",
    { class: "rules" },
    el("h1", {}, t("rules.title")),
    el("p", { class: "lead" }, t("rules.lead")),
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
    el("a", { class: "button primary", href: "/" }, t("nav.toLobby")),
  );
