// The microphone, without the browser's echo cancelling, noise removal or gain control.

import { fill, h } from "../dom.js";

const REMEDIES = {
  NotAllowedError:
    "The browser may not use the microphone. Allow it with the icon beside this page's address, and try again.",
  NotFoundError: "There is no microphone. Plug one in, and try again.",
  NotReadableError: "The microphone cannot be opened. Close other programs that use it, and try again.",
};
export const UNPLUGGED = "The microphone has stopped. Plug it in again, or choose another.";
const chosen = { audioinput: "", audiooutput: "" };

/** It runs at the microphone's own rate, so that nothing is resampled. */
export async function openMicrophone(worklet, onEnded) {
  const stream = await openStream();
  const [track] = stream.getAudioTracks();
  const { sampleRate, latency = 0 } = track.getSettings();
  const context = new AudioContext({ sampleRate, latencyHint: "interactive" });
  const close = () => {
    track.stop();
    if (context.state !== "closed") context.close();
  };
  try {
    await context.audioWorklet.addModule(`audio/${worklet}.js`);
    if (chosen.audiooutput) await context.setSinkId(chosen.audiooutput);
    const node = new AudioWorkletNode(context, worklet, { channelCount: 1, channelCountMode: "explicit" });
    context.createMediaStreamSource(stream).connect(node).connect(context.destination);
    track.onended = onEnded;
    navigator.mediaDevices.dispatchEvent(new Event("devicechange")); // their names are known now
    return { context, port: node.port, latencyS: latency, close };
  } catch (error) {
    close();
    throw error;
  }
}

async function openStream() {
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false, latency: 0 };
  if (chosen.audioinput) audio.deviceId = { exact: chosen.audioinput };
  try {
    return await navigator.mediaDevices.getUserMedia({ audio });
  } catch (error) {
    throw new Error(REMEDIES[error.name] ?? `${UNPLUGGED} (${error.name})`);
  }
}

/** It shows once there is a choice to make. */
export function deviceMenu(kind, label, signal, onChange) {
  const select = h("select", { onchange: () => ((chosen[kind] = select.value), onChange()) });
  const element = h("label.device", { hidden: true }, label, select);
  async function refresh() {
    const all = await navigator.mediaDevices.enumerateDevices();
    const devices = all.filter((each) => each.kind === kind && each.label && each.deviceId !== "default");
    if (!devices.some((each) => each.deviceId === chosen[kind])) chosen[kind] = "";
    fill(select, h("option", { value: "" }, "The system's own"),
      devices.map((each) => h("option", { value: each.deviceId }, each.label)));
    select.value = chosen[kind];
    element.hidden = devices.length < 2 || (kind === "audiooutput" && !AudioContext.prototype.setSinkId);
  }
  navigator.mediaDevices.addEventListener("devicechange", refresh, { signal });
  refresh();
  return element;
}
