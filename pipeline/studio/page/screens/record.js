// Gathering a speaker's recordings: by reading prompts, or from files.

import { Player } from "../audio/player.js";
import { address, clock, counted, fileName, fill, h, icon, iconButton, onKey } from "../dom.js";
import { dropzone } from "../parts/dropzone.js";
import { remove, waiting } from "../parts/messages.js";
import { recorder } from "../parts/recorder.js";
import { askAboutSpeaker, languageName } from "../parts/speaker.js";
import { trainingPanel } from "../parts/training.js";
import { call, coalesced, fetchSound } from "../server.js";

export function record(project, signal) {
  const { name } = project;
  const [prompter, training] = [promptCard(project), trainingPanel(project, signal)];
  const takes = takeList(name, signal, (path, text) => {
    prompter.offerAgain(text);
    return remove("delete_recording", { path }, check);
  });

  const check = coalesced(async (isOutdated) => {
    training.showChecking();
    const checkup = await call("check", { project: name }, signal).catch((error) => ({ failure: error.message }));
    if (isOutdated()) return;
    training.show(checkup);
    takes.show(checkup);
    prompter.offer(checkup.prompts ?? []);
  });

  const microphone = recorder({
    folder: name,
    signal,
    textNow: prompter.current,
    onSaved(path, text) {
      prompter.markRead(text);
      check();
    },
  });
  const skip = () => microphone.isRecording() || prompter.skip();
  prompter.skipper.onclick = skip;
  onKey(" ", signal, microphone.toggle);
  onKey("n", signal, skip);
  check();

  return h(".columns", {},
    h("section.card.stack", { ariaLabel: "Read aloud" }, prompter.element, microphone.element,
      h("p.keys", {}, h("kbd", {}, "Space"), " starts and stops a take. ", h("kbd", {}, "N"), " skips a sentence.")),
    training.element,
    h("section.card.stack", {},
      takes.heading,
      dropzone(name, "Of this speaker alone. A .txt or subtitles of the same name are taken as the transcript.", check),
      takes.element));
}

/** The sentence on show stays there while new ones arrive, since someone may be reading it. */
function promptCard(project) {
  const { language } = project.profile;
  const heading = h("h2", {}, "Read this aloud");
  const sentence = h(".prompt", { ariaLive: "polite" }, waiting("Choosing a sentence…"));
  const skipper = h("button.quiet.small", {}, "Skip");
  const [read, skipped] = [new Set(), new Set()];
  let [current, upcoming, isKnown] = [undefined, [], false];

  function draw() {
    const unread = upcoming.filter((each) => !read.has(each));
    if (unread.every((each) => skipped.has(each))) skipped.clear();
    current ??= unread.find((each) => !skipped.has(each));
    heading.textContent = current ? "Read this aloud" : "Speak freely";
    skipper.hidden = !current;
    fill(sentence, current ? h("p", { lang: language, dir: "auto" }, current) : h("p.muted.free", {},
      `There is nothing more to read in ${languageName(language)}. Talk about anything, or add prompts of your own.`));
  }

  function pass(text, among) {
    among.add(text);
    if (current === text) current = undefined;
    if (isKnown) draw();
  }

  const settings = h("button.quiet.small", { onclick: () => askAboutSpeaker(project) }, "Language and prompts");
  return {
    element: h(".stack", {}, h(".row.between", {}, heading, h(".row.tight", {}, skipper, settings)), sentence),
    skipper,
    current: () => current ?? "",
    markRead: (text) => pass(text, read),
    skip: () => pass(current, skipped),
    offerAgain: (text) => read.delete(text),
    offer(prompts) {
      [upcoming, isKnown] = [prompts, true];
      draw();
    },
  };
}

function takeList(project, signal, onDelete) {
  const [heading, list] = [h("h2", {}, "Recordings"), h("ul.list", { ariaLabel: "Recordings" })];
  const player = new Player(signal, drawButtons);
  let heard;

  function drawButtons() {
    for (const button of list.querySelectorAll(".hear")) {
      fill(button, icon(player.isPlaying && button.value === heard ? "stop" : "play"));
    }
  }

  async function hear(path) {
    const wasPlaying = player.isPlaying && heard === path;
    player.rewind();
    heard = path;
    if (wasPlaying) return;
    const { buffer } = await fetchSound("hear", { path });
    if (heard !== path || signal.aborted) return;
    player.use(buffer);
    player.play();
  }

  function row({ path, seconds, text, problems }) {
    const name = fileName(path);
    return h("li", {},
      h("button.quiet.square.hear", { value: path, ariaLabel: `Play ${name}`, onclick: () => hear(path) }),
      h(".grow", {}, h("span.clipped", { dir: "auto" }, text || name),
        h("small", {}, text && `${name} · `, clock(Math.round(seconds)),
          problems.map((each) => h("span.tag.fair", {}, each)))),
      iconButton("trash", `Delete ${name}`, () => onDelete(path, text)));
  }

  function show({ count = 0, recordings = [] }) {
    heading.textContent = count ? counted(count, "recording") : "Or use recordings that you have";
    const more = h("li.empty", {}, h("a", { href: address(project, "inspect") }, "The inspector lists all of them."));
    fill(list, recordings.map(row), count > recordings.length && more);
    drawButtons();
  }
  return { heading, element: list, show };
}
