// The record button with its meter. The microphone stays open between takes, to show the level.

import { deviceMenu, openMicrophone, UNPLUGGED } from "../audio/microphone.js";
import { Take } from "../audio/take.js";
import { clock, fill, h, icon } from "../dom.js";
import { microphoneMeter } from "./meter.js";
import { notice, refusal } from "./messages.js";

const TAIL_MS = 250; // people press the key as they say the last sound

/** `textNow` gives a take's transcript as it starts, and `onSaved` gets its path and that text. */
export function recorder({ folder, signal, textNow = () => "", onSaved }) {
  const [meter, complaint] = [microphoneMeter(), h(".stack")];
  const button = h("button.record", { onclick: toggle });
  const tester = h("button.small", { onclick: listen }, "Test the microphone");
  let microphone, opening, take, ending, saving;

  function draw() {
    button.ariaPressed = Boolean(take);
    tester.hidden = Boolean(microphone);
    if (take) fill(button, icon("stop"), "Stop", h("span.time", { ariaHidden: true }, "0:00"));
    else fill(button, icon("microphone"), "Record");
  }

  function hear({ data: samples }) {
    meter.show(samples);
    take?.add(samples);
    if (take) button.lastChild.textContent = clock(take.seconds);
  }

  async function listen() {
    fill(complaint);
    try {
      microphone = await (opening ??= openMicrophone("capture", () => close(UNPLUGGED)));
      microphone.port.onmessage = hear;
      if (signal.aborted) close();
      draw();
    } catch (error) {
      close(error.message);
    }
  }

  function close(reason) {
    end();
    if (microphone) microphone.port.onmessage = null;
    microphone?.close();
    microphone = opening = undefined;
    meter.rest();
    draw();
    fill(complaint, reason && refusal(reason));
  }

  async function toggle() {
    if (take) {
      ending ||= setTimeout(end, TAIL_MS);
      return;
    }
    await saving; // the next prompt comes with that
    await listen();
    if (microphone && !take) saving = begin();
  }

  async function begin() {
    const text = textNow();
    const begun = (take = new Take(folder, microphone.context.sampleRate, text));
    draw();
    try {
      const path = await begun.saved;
      if (path && !signal.aborted) onSaved(path, text);
    } catch (error) {
      end();
      const href = URL.createObjectURL(begun.asWav());
      const rescue = h("a.button", { href, download: "take.wav" }, "Download this take");
      fill(complaint, notice("poor", h("p", {}, error.message), begun.seconds > 0 && rescue));
    }
  }

  function end() {
    clearTimeout(ending);
    take?.end();
    take = ending = undefined;
    draw();
  }

  signal.addEventListener("abort", () => close());
  draw();
  const devices = deviceMenu("audioinput", "Microphone", signal, () => (close(), listen()));
  const element = h(".recorder.stack", {},
    h(".console", {}, button, meter.element), h(".row", {}, devices, tester), complaint);
  return { element, toggle, isRecording: () => Boolean(take) };
}
