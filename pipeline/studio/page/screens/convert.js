// Converting files and fresh recordings.

import { clock, fileName, fill, h, icon, iconButton, menu } from "../dom.js";
import { startJob, watchJob } from "../jobs.js";
import { comparison } from "../parts/comparison.js";
import { controlPanel } from "../parts/controls.js";
import { dropzone } from "../parts/dropzone.js";
import { jobProgress, refusal, remove, waiting } from "../parts/messages.js";
import { recorder } from "../parts/recorder.js";
import { about, call, coalesced, fetchSound, fileAddress } from "../server.js";

export async function convert({ name }, signal) {
  const [title, status, list] = [h("h2"), h(".stack"), h("ul.list", { ariaLabel: "Recordings to convert" })];
  const player = comparison(signal);
  const controls = controlPanel({ isLive: false }, () => preview());
  const saver = downloader(name, signal, () => ({ path: chosen, controls: controls.read() }));
  const listening = h("section.card.stack", { ariaLabel: "Listen" }, title, player.element, status, saver.element,
    h("p.keys", {}, h("kbd", {}, "Space"), " plays. ", h("kbd", {}, "S"), " switches between the two."));
  let chosen, loaded, shouldPlay;

  const preview = coalesced(async (isOutdated) => {
    const path = chosen;
    if (!path) return;
    fill(status, waiting("Converting…"));
    try {
      const original = path !== loaded && (await fetchSound("hear", { path }, signal));
      const asked = { project: name, path, controls: controls.read() };
      const { buffer, wholeS } = await fetchSound("preview", asked, signal);
      if (path !== chosen || signal.aborted) return;
      if (original) player.load("original", original.buffer);
      player.load("converted", buffer);
      loaded = path;
      if (shouldPlay) player.play();
      shouldPlay = false;
      const isPart = wholeS > about.heard_s;
      const part = `You hear the first ${clock(about.heard_s)} of ${clock(wholeS)}. The download has all of it.`;
      if (!isOutdated()) fill(status, isPart && h("p.muted", {}, part));
    } catch (error) {
      player.clear(); // what it holds is not what the controls say
      loaded = undefined;
      fill(status, refusal(error.message));
    }
  });

  function choose(path, { play } = {}) {
    [chosen, loaded, shouldPlay] = [path, undefined, play];
    title.textContent = path ? fileName(path) : "Record or add some speech below, to hear it in this voice";
    saver.element.hidden = !path;
    fill(status, !path && h("", {}, h("button", { onclick: addSample }, "Use a demo sentence")));
    player.clear();
    saver.suggest(path ?? "");
    for (const button of list.querySelectorAll(".pick")) button.ariaCurrent = button.value === path;
    preview();
  }

  async function refresh(wanted) {
    const clips = await call("list_clips");
    fill(list, clips.map(row));
    choose(wanted ?? (clips.includes(chosen) ? chosen : clips[0]), { play: Boolean(wanted) });
  }

  function row(path) {
    return h("li", {},
      h("button.pick", { value: path, onclick: () => choose(path, { play: true }) }, fileName(path)),
      iconButton("trash", `Delete ${fileName(path)}`, () => remove("delete_recording", { path }, () => refresh())));
  }

  async function addSample() {
    await refresh(await call("add_sample"));
  }

  await refresh();
  shouldPlay = history.state?.play;
  history.replaceState(null, "");
  return h(".columns", {}, listening, controls.element,
    h("section.card.stack", {},
      h("h2", {}, "Speech to convert"),
      recorder({ folder: about.clips_folder, signal, onSaved: refresh }).element,
      dropzone(about.clips_folder, "Anyone's speech. A video comes back as a video.", (paths) => refresh(paths[0])),
      list));
}

/** Converts the whole recording into the studio's folder, and hands that file to the browser. */
function downloader(project, signal, choiceNow) {
  const format = menu(about.formats.map((suffix) => [suffix, suffix.toUpperCase()]), { ariaLabel: "Format" });
  let wasAskedHere = false;
  function onclick() {
    wasAskedHere = true;
    return startJob("convert", { project, suffix: format.value, ...choiceNow() });
  }
  const row = h(".row", {}, h("button", { onclick }, icon("download"), "Download"), format);
  const [progress, outcome] = [jobProgress("convert", project, "Converting all of it"), h(".stack")];

  watchJob("convert", project, signal, (job, hasJustEnded) => {
    progress.show(job);
    row.hidden = job?.state === "running";
    fill(outcome, job?.failure && refusal(job.failure));
    if (job?.state !== "done") return;
    const { path, left_out: leftOut } = job.result;
    const link = h("a", { href: fileAddress(path), download: "" }, path);
    fill(outcome, h("p.muted", {}, "Kept in the studio's folder as ", link, ".",
      leftOut.length > 0 && ` Left out: ${leftOut.join("; ")}.`));
    if (hasJustEnded && wasAskedHere) link.click();
  });

  function suggest(path) {
    const suffix = path.split(".").at(-1).toLowerCase();
    format.value = about.formats.includes(suffix) ? suffix : about.formats[0];
  }
  return { element: h(".stack.ruled", {}, row, progress.element, outcome), suggest };
}
