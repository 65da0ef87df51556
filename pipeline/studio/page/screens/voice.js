// One voice: its heading, and the tabs for making, using and inspecting it.

import { address, fill, h, icon, iconButton } from "../dom.js";
import { jobOf, watchJob } from "../jobs.js";
import { jobProgress, redraw, refusal, remove } from "../parts/messages.js";
import { call, fileAddress } from "../server.js";
import { convert } from "./convert.js";
import { avatar } from "./home.js";
import { inspect } from "./inspect.js";
import { live } from "./live.js";
import { record } from "./record.js";

const TABS = {
  record: { label: "Record", screen: record },
  convert: { label: "Convert", screen: convert, needsVoice: true },
  live: { label: "Live", screen: live, needsVoice: true },
  inspect: { label: "Inspect", screen: inspect },
};

export async function voice(name, tab, signal) {
  const project = await openProject(name);
  const { label, screen, needsVoice } = TABS[tab] ?? TABS.record;
  const content = await (needsVoice && !project.trained ? untrained : screen)(project, signal);
  const saver = h("a.button.quiet.square", {
    href: fileAddress(`${name}.voice`), download: "", hidden: !project.trained,
    ariaLabel: "Download the voice", title: "Download the voice",
  }, icon("download"));
  watchJob("train", name, signal, (_, hasJustEnded) => hasJustEnded && (saver.hidden = false));
  document.title = `${name} · ${label} · hmmvc studio`;
  return h(".stack.wide", {},
    h("header.heading", {},
      h(".row", {}, avatar(name), h("h1.grow", {}, name), saver,
        iconButton("trash", "Delete this voice", () => remove("delete_project", { project: name }, goHome))),
      h("nav.tabs", { ariaLabel: "This voice" }, Object.entries(TABS).map(([key, each]) =>
        h("a", { href: address(name, key), ariaCurrent: each.label === label ? "page" : null }, each.label)))),
    content);
}

/** Training may end while the answer is on its way. */
async function openProject(name) {
  const before = jobOf("train", name)?.state;
  const project = await call("open_project", { project: name });
  return jobOf("train", name)?.state === before ? project : openProject(name);
}

function goHome() {
  if (location.hash === "#/") redraw();
  else location.hash = "#/";
}

/** In place of a screen that needs the voice. It gives way to that screen once training ends. */
function untrained({ name }, signal) {
  const [progress, text] = [jobProgress("train", name, "Making the voice"), h(".stack")];
  watchJob("train", name, signal, (job, hasJustEnded) => {
    progress.show(job);
    if (hasJustEnded) {
      history.replaceState({ play: true }, "");
      redraw();
    } else if (job?.state === "running") {
      fill(text, h("h2", {}, "The voice is being trained"));
    } else {
      fill(text, h("h2", {}, "This voice is not trained yet"), job?.failure && refusal(job.failure),
        h("p.muted", {}, "Give it a few minutes of speech, and train it."),
        h("", {}, h("a.button.primary", { href: address(name, "record") }, "Record and train")));
    }
  });
  return h("section.card.stack.centred", {}, text, progress.element);
}
