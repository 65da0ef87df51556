// Speaking live through a voice.

import { deviceMenu, openMicrophone, UNPLUGGED } from "../audio/microphone.js";
import { clock, fill, h, icon, onKey } from "../dom.js";
import { controlPanel } from "../parts/controls.js";
import { refusal } from "../parts/messages.js";
import { decibels, levelBar } from "../parts/meter.js";
import { socketAddress } from "../server.js";

const milliseconds = (seconds) => `${Math.round(1000 * seconds)} ms`;

export function live({ name }, signal) {
  const button = h("button.record", { onclick: toggle });
  const [status, complaint, readings] = [h("p.muted", { role: "status" }), h(".stack"), liveReadings()];
  const controls = controlPanel({ isLive: true }, tellControls);
  let session;

  function draw(text) {
    button.ariaPressed = Boolean(session);
    fill(button, icon(session ? "stop" : "microphone"), session ? "Stop" : "Go live");
    status.textContent = text;
  }

  function tellControls() {
    if (session?.isReady) session.line.postMessage({ message: controls.read() });
  }

  async function start() {
    const started = (session = {});
    fill(complaint);
    draw("Getting ready…");
    try {
      started.microphone = await openMicrophone("relay", () => stop(UNPLUGGED));
    } catch (error) {
      return stop(error.message);
    }
    if (session === started) connect();
    else started.microphone.close();
  }

  function connect() {
    const { context, port, latencyS } = session.microphone;
    const [line, { port1, port2 }] = [(session.line = new Worker("audio/line.js")), new MessageChannel()];
    const message = { project: name, rate_hz: context.sampleRate, controls: controls.read() };
    line.postMessage({ address: socketAddress("live"), message }, [port1]);
    line.onmessage = ({ data: { failure, delay_samples: delaySamples } }) => {
      if (failure) return stop(failure);
      port.postMessage("start", [port2]);
      port.onmessage = ({ data }) => readings.show({
        ...data,
        converterS: delaySamples / context.sampleRate,
        devicesS: latencyS + context.baseLatency + (context.outputLatency ?? 0),
      });
      session.isReady = true;
      tellControls();
      draw("You are live. Speak, and hear this voice.");
    };
  }

  function stop(reason) {
    if (session?.microphone) session.microphone.port.onmessage = null;
    session?.microphone?.close();
    session?.line?.terminate();
    session = undefined;
    readings.rest();
    fill(complaint, reason && refusal(reason));
    draw("Put on headphones first, or the voice will hear itself.");
  }

  function toggle() {
    return session ? stop() : start();
  }

  const restart = () => session && (stop(), start());
  signal.addEventListener("abort", () => stop());
  onKey(" ", signal, toggle);
  stop();
  return h(".columns", {},
    h("section.card.stack", { ariaLabel: "Live" },
      h("h2", {}, "Speak live"), h(".console", {}, button, status), complaint, readings.element,
      h(".row", {},
        deviceMenu("audioinput", "Microphone", signal, restart),
        deviceMenu("audiooutput", "Output", signal, restart))),
    controls.element);
}

function liveReadings() {
  const bars = { input: levelBar("Your level"), output: levelBar("The voice's level") };
  const names = { delay: "Delay", dropouts: "Dropouts", time: "Live for" };
  const figures = Object.fromEntries(Object.keys(names).map((id) => [id, h("dd", { id }, "–")]));
  const parts = h("p.muted", { id: "delay-parts" }, "The delay is measured while you speak.");

  function show({ input, output, seconds, dropouts, lagS, converterS, devicesS }) {
    bars.input.show(decibels(input));
    bars.output.show(decibels(output));
    figures.delay.textContent = milliseconds(converterS + lagS + devicesS);
    figures.dropouts.textContent = dropouts;
    figures.time.textContent = clock(seconds);
    parts.textContent = `${milliseconds(converterS)} in the converter, ${milliseconds(lagS)} on the way ` +
      `there and back, and ${milliseconds(devicesS)} that the browser declares for its devices.`;
  }

  const element = h(".stack", {},
    h(".meters", {}, h("span", {}, "You"), bars.input.element, h("span", {}, "Voice"), bars.output.element),
    h("dl.figures", {}, Object.entries(names).map(([id, label]) => h("", {}, h("dt", {}, label), figures[id]))),
    parts);
  const rest = () => Object.values(bars).forEach((bar) => bar.show(-Infinity, { atOnce: true }));
  return { element, show, rest };
}
