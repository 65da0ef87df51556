// The converter's controls. They keep their values from one screen to the next.

import { h } from "../dom.js";
import { about } from "../server.js";

const values = { ...about.controls };
const percent = (share) => `${Math.round(100 * share)}%`;
const semitones = (count) => `${count > 0 ? "+" : ""}${count} semitones`.replace("-", "−");

const SLIDERS = [
  ["pitch_shift_semitones", "Pitch", { min: -24, max: 24, step: 0.5 }, semitones, ["Lower", "Higher"]],
  ["strength", "Strength", { min: 0, max: 1, step: 0.05 }, percent, ["Original voice", "This voice"]],
  ["intonation", "Intonation", { min: 0, max: 1, step: 0.05 }, percent, ["Original melody", "This voice's"]],
];
const SWITCHES = [
  ["keep_pitch", "Keep the original pitch, as for singing"],
  ["target_rate", "Speak at this voice's own pace"],
];

/** Another pace has no fixed delay, so live sound goes without it. */
export function controlPanel({ isLive }, onChange) {
  const refreshers = [];

  function slider([name, label, range, describe, ends]) {
    const output = h("span.value");
    const input = h("input", { type: "range", ...range, ariaLabel: label });
    const refresh = () => {
      input.value = values[name];
      input.ariaValueText = output.textContent = describe(values[name]);
    };
    input.oninput = () => {
      values[name] = input.valueAsNumber;
      refresh();
      if (isLive) onChange();
    };
    input.onchange = onChange;
    refreshers.push(refresh);
    return h("label.slider", {}, h("span", {}, label), output, input, ends.map((end) => h("small", {}, end)));
  }

  function toggle([name, label]) {
    const input = h("input", { type: "checkbox" });
    input.onchange = () => {
      values[name] = input.checked;
      onChange();
    };
    refreshers.push(() => (input.checked = values[name]));
    return h("label.check", {}, input, label);
  }

  function reset() {
    Object.assign(values, about.controls);
    for (const refresh of refreshers) refresh();
    onChange();
  }

  const element = h("section.card.stack", { ariaLabel: "Controls" },
    h(".row.between", {}, h("h2", {}, "Controls"), h("button.quiet.small", { onclick: reset }, "Reset")),
    SLIDERS.map(slider),
    SWITCHES.filter(([name]) => !(isLive && name === "target_rate")).map(toggle));
  for (const refresh of refreshers) refresh();
  return { element, read: () => ({ ...values, target_rate: values.target_rate && !isLive }) };
}
