// Gets the attention of a player who is looking elsewhere: by sound, vibration and the tab's title.

/** @import { Session } from "../session.js" */
/** @import { Match } from "./match.js" */
import { language, sound } from "../preferences.js";
import { t } from "../text.js";

/** Notes in hertz. */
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
function ring(tune) {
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
 * What the match needs from the player, if anything.
 * @param {Match | null} match
 */
function duty(match) {
  const view = match?.view;
  if (!view || view.you === null) return null;
  if (view.phase === "choosing" && !view.seats[view.you].ready) return "turn.choose";
  return match.ourTurn ? "turn.yours" : null;
}

/** @param {Session} session */
export function startBell(session) {
  addEventListener("click", unlockAudio);
  addEventListener("keyup", unlockAudio);

  function retitle() {
    const due = duty(session.live);
    document.title = due ? `● ${t(due)} · Picas` : "Picas";
  }
  session.changed.on(retitle);
  language.changed.on(retitle);

  session.seated.on(({ match }) => {
    const over = new AbortController();
    let rung = "";
    function check() {
      const { view } = match;
      retitle();
      if (!view || view.you === null) return;
      if (view.phase === "ended") {
        over.abort();
        ring(view.result?.winner === view.you ? "won" : "over");
        return;
      }
      const due = duty(match);
      const occasion = `${due} ${view.seats[view.you].row_count}`;
      if (!due || occasion === rung) return;
      rung = occasion;
      ring(due === "turn.choose" ? "start" : "turn");
    }
    match.changed.on(check, over.signal);
    check();
  });
}
