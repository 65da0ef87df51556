// A level meter, and what it says of a microphone.

import { h } from "../dom.js";

const RANGE_DB = 60;
const FALL_DB = 1.5; // at each reading
const READINGS_KEPT = 100; // five seconds
const CLIPPING_DB = -0.1;
const QUIET_DB = -30; // for the peaks of speech
const SPEECH_RISE_DB = 15; // over the quietest moment
const NOISY_DB = -45;
const DEAD_DB = -90;

export const decibels = (amplitude) => 20 * Math.log10(Math.max(amplitude, 1e-5));

export function levelBar(label) {
  const cover = h("span");
  const element = h(".meter", { role: "meter", ariaLabel: label, ariaValueMin: -RANGE_DB, ariaValueMax: 0 }, cover);
  let shownDb = -RANGE_DB;
  function show(peakDb, { atOnce } = {}) {
    shownDb = Math.min(Math.max(peakDb, atOnce ? -Infinity : shownDb - FALL_DB, -RANGE_DB), 0);
    cover.style.width = `${(-100 * shownDb) / RANGE_DB}%`;
    element.ariaValueNow = Math.round(shownDb);
  }
  show(-RANGE_DB);
  return { element, show };
}

/** A constant offset is no noise. */
function readingOf(samples) {
  const mean = (of) => samples.reduce((sum, sample) => sum + of(sample), 0) / samples.length;
  const offset = mean((sample) => sample);
  const peak = samples.reduce((greatest, sample) => Math.max(greatest, Math.abs(sample)), 0);
  return { peakDb: decibels(peak), levelDb: decibels(Math.sqrt(mean((sample) => (sample - offset) ** 2))) };
}

/** A tone and a sentence, from the latest readings of peak and mean level. */
function judge(readings) {
  const peakDb = Math.max(...readings.map((each) => each.peakDb));
  const levelsDb = readings.map((each) => each.levelDb);
  const [noiseDb, loudestDb] = [Math.min(...levelsDb), Math.max(...levelsDb)];
  const isSettled = readings.length >= READINGS_KEPT / 2;
  if (peakDb >= CLIPPING_DB) return ["poor", "Too loud: it clips. Move back, or turn the microphone down."];
  if (isSettled && peakDb < DEAD_DB) return ["poor", "No sound. Unmute the microphone, or choose another."];
  if (isSettled && noiseDb > NOISY_DB) return ["fair", "Noisy. Turn off fans and music, or find a quieter place."];
  if (loudestDb < noiseDb + SPEECH_RISE_DB) return ["plain", "Listening…"];
  if (peakDb < QUIET_DB) return ["fair", "Quiet. Move closer, or turn the microphone up."];
  return ["good", "The level is good."];
}

export function microphoneMeter() {
  const [bar, advice, noise] = [levelBar("Microphone level"), h("span.advice", { role: "status" }), h("span")];
  let readings = [];

  function show(samples) {
    readings = [...readings.slice(1 - READINGS_KEPT), readingOf(samples)];
    const [tone, text] = judge(readings);
    bar.show(readings.at(-1).peakDb);
    advice.dataset.tone = tone;
    if (advice.textContent !== text) advice.textContent = text;
    noise.textContent = `Noise ${Math.round(Math.min(...readings.map((each) => each.levelDb)))} dB`.replace("-", "−");
  }

  function rest() {
    readings = [];
    bar.show(-RANGE_DB, { atOnce: true });
    advice.dataset.tone = "plain";
    [advice.textContent, noise.textContent] = ["The microphone is off.", ""];
  }

  rest();
  return { element: h(".level", {}, bar.element, h(".row.between", {}, advice, noise)), show, rest };
}
