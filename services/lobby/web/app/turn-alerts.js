// Alerts the player to a match or a challenge that needs them: with a sound, a vibration, the tab's
// title and a notification.

/** @import { Match } from "../features/match/match.js" */
/** @import { App } from "./state.js" */
import { SITE_NAME } from "../lib/config.js";
import { t } from "../lib/i18n.js";
import { language, sound } from "../lib/preferences.js";
import { toast } from "../ui/notices.js";
import { notify } from "./notifications.js";

/** Each tune is a list of frequencies in hertz. */
const TUNES = {
  start: [392, 523],
  turn: [659, 880],
  won: [523, 659, 784, 1047],
  over: [392, 330, 262],
};
const NOTE_SECONDS = 0.11;
const VIBRATION_MS = 60;

/** @type {AudioContext | null} */
let audio = null;

/** @param {keyof typeof TUNES} tune */
function playAlert(tune) {
  // Browsers allow neither sound nor vibration before the player has touched the page.
  if (navigator.userActivation?.hasBeenActive) navigator.vibrate?.(VIBRATION_MS);
  if (!sound.value || audio?.state !== "running") return;
  for (const [at, frequency] of TUNES[tune].entries()) {
    const start = audio.currentTime + at * NOTE_SECONDS;
    const end = start + 3 * NOTE_SECONDS;
    const tone = new OscillatorNode(audio, { type: "triangle", frequency });
    const volume = new GainNode(audio, { gain: 0 });
    volume.gain.setValueAtTime(0, start).linearRampToValueAtTime(0.16, start + 0.01);
    volume.gain.exponentialRampToValueAtTime(0.001, end);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(end);
  }
}

function unlockAudio() {
  if (!sound.value || !("AudioContext" in window)) return;
  audio ??= new AudioContext();
  // A device with no output can still play the game.
  if (audio.state !== "running") audio.resume().catch(() => {});
}

/**
 * Returns the string key of what the player must do now, or null if there is nothing.
 * @param {Match | null} match
 */
function requiredAction(match) {
  const view = match?.view;
  if (!view || view.you === null) return null;
  if (view.phase === "choosing" && !view.seats[view.you].ready) return "turn.choose";
  return match.ourTurn ? "turn.yours" : null;
}

/** @param {App} app */
export function startTurnAlerts(app) {
  addEventListener("click", unlockAudio);
  addEventListener("keyup", unlockAudio);

  /** Says what waits for the player. One who is in another tab has yet to learn that a match has begun. */
  function describeWait() {
    const { live } = app.matches;
    const action = requiredAction(live);
    const [challenge] = app.challenges.list;
    if (action) return t(action === "turn.choose" && document.hidden ? "turn.found" : action);
    return challenge && !live ? t("challenge.from", { name: challenge.player.name }) : "";
  }

  function updateTitle() {
    const wait = describeWait();
    document.title = wait ? `● ${wait} · ${SITE_NAME}` : SITE_NAME;
    notify(wait);
  }
  for (const part of [app.matches, app.challenges, language]) part.changed.on(updateTitle);
  document.addEventListener("visibilitychange", updateTitle);

  app.challenges.arrived.on(({ player }) => {
    if (app.matches.live) toast(t("challenge.later", { name: player.name }));
    else playAlert("start");
  });

  app.matches.started.on(({ match }) => {
    const over = new AbortController();
    let lastAlerted = "";
    function check() {
      const { view } = match;
      updateTitle();
      if (!view || view.you === null) return;
      if (view.phase === "ended") {
        over.abort();
        playAlert(view.result?.winner === view.you ? "won" : "over");
        return;
      }
      const action = requiredAction(match);
      const turnId = `${action} ${view.seats[view.you].row_count}`;
      if (!action || turnId === lastAlerted) return;
      lastAlerted = turnId;
      playAlert(action === "turn.choose" ? "start" : "turn");
    }
    match.changed.on(check, over.signal);
    check();
  });
}
