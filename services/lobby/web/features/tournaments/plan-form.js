/** @import { App } from "../../app/state.js" */
/** @import { Plan, TournamentKind } from "../../net/http.js" */
import { serverHas } from "../../lib/config.js";
import { formatDuration, t } from "../../lib/i18n.js";
import { navigate, pathTo } from "../../lib/router.js";
import { deviceStorage } from "../../lib/storage.js";
import { attempt } from "../../net/api.js";
import { ownToken } from "../../net/identity.js";
import { hasErrorCode } from "../../net/request-error.js";
import { choice } from "../../ui/choice.js";
import { openDialog } from "../../ui/dialog.js";
import { el, setAttribute, setChildren, setText } from "../../ui/dom.js";
import { errorMessage } from "../../ui/notices.js";
import { slider } from "../../ui/slider.js";
import { termLabels } from "../../ui/terms.js";
import { lastTerms, termsFields } from "../terms/fields.js";

const MINUTE_MS = 60_000;
const ROUNDS = Array.from({ length: 30 }, (_, index) => index + 1);
const PAUSES_MS = [5, 20, 60, 120, 300, 600, 1800, 3600].map((seconds) => seconds * 1000);
const DURATIONS_MS = [5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 360, 720, 1440].map(
  (minutes) => minutes * MINUTE_MS,
);
const MAX_DELAY_MS = 30 * 24 * 60 * MINUTE_MS;

/**
 * Asks for a tournament's plan, creates it and opens its page. Every field has a default.
 * @param {App} app
 */
export function openPlanForm(app) {
  const dialog = openDialog();
  const { player } = app.account;
  const terms = lastTerms();
  const [system, start] = [systemFields(), startFields()];
  let [isPrivate, isRated] = [true, false];
  const name = el("input", {
    id: "plan-name",
    type: "text",
    required: true,
    autocomplete: "off",
    value: player && t("plan.defaultName", { name: player.name }),
  });
  const summary = el("small");
  const summarise = () => setText(summary, termLabels({ ...terms, rated: isRated }).join(" · "));
  const problem = el("p", { class: "problem", role: "alert" });
  const send = el("button", { class: "button primary" }, t("plan.create"));

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    if (send.ariaBusy === "true") return;
    const delay = start.read();
    if (delay !== undefined && !(delay >= 0 && delay <= MAX_DELAY_MS))
      return setText(problem, t("plan.badTime"));
    /** @type {Plan} */
    const plan = {
      name: name.value,
      ...system.read(),
      terms: { ...terms, rated: isRated },
      private: isPrivate,
      starts_in_ms: delay,
    };
    deviceStorage.set("terms", terms);
    setAttribute(send, "aria-busy", true);
    try {
      const { id } = await attempt("/tournaments", ownToken(), plan, dialog.signal);
      if (!dialog.signal.aborted) navigate(pathTo("tournament", id));
    } catch (error) {
      setText(
        problem,
        hasErrorCode(error, "invalid_name") ? t("plan.badName") : errorMessage(error),
      );
      setAttribute(send, "aria-busy", false);
    }
  }

  summarise();
  dialog.show(
    t("hub.host"),
    el(
      "form",
      { class: "terms-form", onsubmit: submit, onchange: summarise },
      el("div", {}, el("label", { for: name.id }, t("plan.name")), name),
      ...system.fields,
      el(
        "details",
        {},
        el("summary", {}, t("plan.more"), " ", summary),
        el(
          "div",
          { class: "terms-form" },
          ...termsFields(terms),
          !!player?.account &&
            choice(
              t("form.stakes"),
              [false, true].map((value) => [value, t(value ? "terms.rated" : "terms.casual")]),
              isRated,
              (value) => (isRated = value),
            ),
        ),
      ),
      ...start.fields,
      choice(
        t("plan.who"),
        [true, false].map((value) => [value, t(value ? "plan.private" : "plan.public")]),
        isPrivate,
        (value) => (isPrivate = value),
      ),
      serverHas("records") && el("p", { class: "plan-hint" }, t("plan.profiles")),
      problem,
      send,
    ),
  );
}

/** Builds the choice between a Swiss and an arena, with the fields that the chosen one needs. */
function systemFields() {
  /** @type {TournamentKind} */
  let kind = "swiss";
  const plans = {
    swiss: { rounds: 5, legs: 2, pause_ms: 20_000 },
    arena: { duration_ms: 30 * MINUTE_MS },
  };
  const { swiss, arena } = plans;
  const fields = {
    swiss: [
      slider(t("plan.rounds"), {
        values: ROUNDS,
        chosen: swiss.rounds,
        format: String,
        choose: (value) => (swiss.rounds = value),
      }),
      slider(t("plan.pause"), {
        values: PAUSES_MS,
        chosen: swiss.pause_ms,
        format: formatDuration,
        choose: (value) => (swiss.pause_ms = value),
      }),
      choice(
        t("plan.legs"),
        [1, 2].map((legs) => [legs, t(legs === 1 ? "plan.oneLeg" : "plan.twoLegs")]),
        swiss.legs,
        (value) => (swiss.legs = value),
      ),
    ],
    arena: [
      slider(t("plan.duration"), {
        values: DURATIONS_MS,
        chosen: arena.duration_ms,
        format: formatDuration,
        choose: (value) => (arena.duration_ms = value),
      }),
    ],
  };
  const details = el("div", { class: "terms-form" });

  /** @param {TournamentKind} chosen */
  function choose(chosen) {
    kind = chosen;
    setChildren(details, el("p", { class: "plan-hint" }, t(`plan.${kind}`)), ...fields[kind]);
  }

  const kinds = /** @type {const} */ (["swiss", "arena"]);
  choose(kind);
  return {
    fields: [
      choice(
        t("plan.kind"),
        kinds.map((value) => [value, t(`kind.${value}`)]),
        kind,
        choose,
      ),
      details,
    ],
    read: () => ({ kind, ...plans[kind] }),
  };
}

/** Builds the choice between starting by hand and at a set time. */
function startFields() {
  const step = 5 * MINUTE_MS;
  const soon = new Date((Math.ceil(Date.now() / step) + 2) * step);
  // The field holds a local time without a zone.
  const local = new Date(soon.getTime() - soon.getTimezoneOffset() * MINUTE_MS);
  const time = el("input", {
    type: "datetime-local",
    hidden: true,
    "aria-label": t("plan.time"),
    value: local.toISOString().slice(0, "2000-01-01T00:00".length),
  });
  return {
    fields: [
      choice(
        t("plan.start"),
        [false, true].map((isTimed) => [isTimed, t(isTimed ? "plan.atTime" : "plan.byHost")]),
        false,
        (isTimed) => (time.hidden = !isTimed),
      ),
      time,
    ],
    /** Returns the time until the start, which is NaN if the field is incomplete. */
    read: () => (time.hidden ? undefined : new Date(time.value).getTime() - Date.now()),
  };
}
