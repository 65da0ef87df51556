// The first screen: every voice, and how to get one.

import { address, counted, fill, h, icon, iconButton } from "../dom.js";
import { startJob, watchJob } from "../jobs.js";
import { notice } from "../parts/messages.js";
import { askForNewVoice } from "../parts/speaker.js";
import { about, call } from "../server.js";

const STEPS = [
  ["Record", "Read some sentences aloud, or drop in audio or video."],
  ["Train", "It takes seconds, and nothing leaves this computer."],
  ["Speak", "Convert any recording, or talk live in the new voice."],
];
const TAGS = { training: ["tag fair", "Training"], ready: ["tag good", "Ready"], untrained: ["tag", "Not trained"] };

export async function home(signal) {
  const { projects, demos, loose } = await call("list_projects");
  const make = h("button.primary.large", { onclick: askForNewVoice }, icon("plus"), "Make a voice");
  return h(".stack.wide", {},
    projects.length
      ? [h(".row.between", {}, h("h1", {}, "Voices"), make), h("ul.cards", {}, projects.map((each) => projectCard(each, signal)))]
      : welcome(make),
    loose > 0 && notice("fair",
      `This folder holds ${counted(loose, "recording")} of its own, `,
      "and the studio takes each subfolder for one speaker. ",
      "Put each speaker's files in a subfolder, or start the studio on the folder above."),
    demos.length > 0 && h("section.stack", {},
      h("", {}, h("h2", {}, "Try a demo voice"), h("p.muted", {}, "Made from synthetic speech, so they are nobody's own.")),
      h("ul.cards", {}, demos.map((name) => demoCard(name, signal)))),
    h("p.muted.footnote", {}, "Your work is kept in ", h("code", {}, about.folder), "."));
}

function welcome(make) {
  return h("section.welcome", {},
    h("h1", {}, "From a microphone to a new voice in three minutes"),
    h("ol", {}, STEPS.map(([step, text]) => h("li", {}, h("strong", {}, step), text))),
    make);
}

export function avatar(name) {
  const element = h("span.avatar", { ariaHidden: true }, [...name][0].toUpperCase());
  element.style.setProperty("--hue", [...name].reduce((sum, letter) => (31 * sum + letter.codePointAt(0)) % 360, 0));
  return element;
}

function projectCard({ name, recordings, trained, failure }, signal) {
  const tag = h("span");
  watchJob("train", name, signal, (job, hasJustEnded) => {
    const state = job?.state === "running" ? "training" : trained || hasJustEnded ? "ready" : "untrained";
    [tag.className, tag.textContent] = TAGS[state];
  });
  return h("li", {},
    h("a.card.voice", { href: address(name, trained ? "convert" : "record") }, avatar(name),
      h("", {}, h("strong", {}, name), h("small", {}, failure ?? counted(recordings, "recording"))),
      !failure && tag));
}

function demoCard(name, signal) {
  const sound = h("audio", { src: `demo/${encodeURIComponent(name)}`, preload: "none" });
  const hear = iconButton("play", `Hear ${name}`, () => (sound.paused ? sound.play() : sound.pause()));
  sound.onplay = sound.onpause = () => fill(hear, icon(sound.paused ? "play" : "pause"));
  signal.addEventListener("abort", () => sound.pause());
  async function onclick() {
    await startJob("make_demo", { project: name });
    location.hash = address(name, "convert");
  }
  return h("li.card.voice", {}, avatar(name), h("", {}, h("strong", {}, name), h("small", {}, "English")),
    sound, hear, h("button", { onclick, ariaLabel: `Try ${name}` }, "Try it"));
}
