// A waveform that plays the original or the converted sound, and switches as it plays.

import { Player } from "../audio/player.js";
import { clock, fill, h, icon, onKey } from "../dom.js";

const BARS = 110;
const STEP_S = 2;
const SIDES = { original: "Original", converted: "Converted" };

export function comparison(signal) {
  const player = new Player(signal, draw);
  const sounds = {};
  let side = "converted";
  let frame;

  const bars = Array.from({ length: BARS }, () => h("i"));
  const wave = h(".wave", { role: "slider", tabIndex: 0, ariaLabel: "Position", ariaValueMin: 0 }, bars);
  const [button, time] = [h("button.primary.round", { onclick: toggle }), h("span.muted.time")];
  const radios = Object.keys(SIDES).map((value) =>
    h("input", { type: "radio", name: "side", value, checked: value === side, onchange: () => choose(value) }));

  function choose(chosen) {
    side = wave.dataset.side = chosen;
    for (const radio of radios) radio.checked = radio.value === side;
    heightsOf(sounds[side]).forEach((height, k) => (bars[k].style.height = `${100 * height}%`));
    player.use(sounds[side]);
  }

  function toggle() {
    if (player.isPlaying) player.pause();
    else player.play();
  }

  function draw() {
    const label = player.isPlaying ? "Pause" : "Play";
    if (button.ariaLabel !== label) fill(Object.assign(button, { ariaLabel: label }), icon(label.toLowerCase()));
    const [share, seconds] = [player.share, sounds[side]?.duration ?? 0];
    button.disabled = !sounds[side];
    bars.forEach((bar, k) => bar.classList.toggle("past", k < share * BARS));
    time.textContent = `${clock(share * seconds)} / ${clock(seconds)}`;
    Object.assign(wave, { ariaValueNow: (share * seconds).toFixed(1), ariaValueMax: seconds.toFixed(1) });
    cancelAnimationFrame(frame);
    if (player.isPlaying) frame = requestAnimationFrame(draw);
  }

  wave.onclick = ({ clientX }) => player.seek((clientX - wave.getBoundingClientRect().left) / wave.offsetWidth);
  wave.onkeydown = ({ key }) => {
    const stepS = { ArrowLeft: -STEP_S, ArrowRight: STEP_S }[key];
    if (stepS && sounds[side]) player.seek(player.share + stepS / sounds[side].duration);
  };
  onKey(" ", signal, toggle);
  onKey("s", signal, () => choose(side === "original" ? "converted" : "original"));
  choose(side);

  const switcher = h(".switcher", { role: "radiogroup", ariaLabel: "What to hear" },
    radios.map((radio) => h("label", {}, radio, SIDES[radio.value])));
  return {
    element: h(".stack", {}, wave, h(".row.between", {}, h(".row", {}, button, time), switcher)),
    play: () => player.play(),
    load(which, buffer) {
      sounds[which] = buffer;
      if (which === side) choose(side);
    },
    clear() {
      player.rewind();
      sounds.original = sounds.converted = undefined;
      choose(side);
    },
  };
}

function heightsOf(buffer) {
  const [samples, peaks] = [buffer?.getChannelData(0) ?? [], Array(BARS).fill(0)];
  for (let at = 0; at < samples.length; at++) {
    const bar = Math.floor((at * BARS) / samples.length);
    peaks[bar] = Math.max(peaks[bar], Math.abs(samples[at]));
  }
  const greatest = Math.max(...peaks, 1e-3);
  return peaks.map((peak) => peak / greatest);
}
