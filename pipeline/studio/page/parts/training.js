// How much speech there is, whether it will do, and training on it.

import { address, clock, field, fill, h, menu } from "../dom.js";
import { startJob, watchJob } from "../jobs.js";
import { call } from "../server.js";
import { jobProgress, notice, refusal, steps, waiting } from "./messages.js";

export function trainingPanel(project, signal) {
  const { name } = project;
  const [amount, checking] = [h(".stack"), waiting("Listening to the recordings…")];
  const [progress, outcome] = [jobProgress("train", name, "Making the voice"), h(".stack")];
  const consent = h("input", { type: "checkbox", checked: Boolean(project.profile.consent) });
  const source = menu([["", "Anyone"]]);
  const refining = h("details", { hidden: true }, h("summary", {}, "Refine it for one speaker"),
    field("Whose speech will be converted?", source,
      "The voice learns from their recordings too, and still converts anyone."));
  const button = h("button.large", { onclick: train });
  const form = h(".stack", {},
    h("label.check", {}, consent, "This is my own voice, or its speaker has agreed to this."), refining, button);
  const element = h("section.card.stack.training", { ariaLabel: "Train" },
    h("h2", {}, "Speech so far"), amount, checking, h(".stack.ruled", {}, outcome, form, progress.element));

  let [isTrained, isEnough, checkedS] = [project.trained, false, undefined];

  function drawButton() {
    button.textContent = isTrained ? "Train again" : "Train the voice";
    button.classList.toggle("primary", isEnough && !isTrained);
  }

  async function train() {
    await call("confirm_consent", { project: name, given: consent.checked });
    await startJob("train", { project: name, source: source.value || null })
      .catch((error) => fill(outcome, refusal(error.message)));
  }

  watchJob("train", name, signal, (job, hasJustEnded) => {
    const hadFocus = element.contains(document.activeElement);
    progress.show(job);
    form.hidden = job?.state === "running";
    fill(outcome, describe(job, project));
    isTrained ||= job?.state === "done";
    drawButton();
    const next = form.hidden ? progress.element.querySelector("button") : button;
    if (hadFocus) (hasJustEnded ? outcome.querySelector("a") : next).focus();
  });
  call("list_projects").then(({ projects }) => {
    const others = projects.filter((each) => each.recordings && each.name !== name);
    source.append(...others.map((each) => h("option", { value: each.name }, each.name)));
    refining.hidden = !others.length;
  });

  return {
    element,
    showChecking: () => (checking.hidden = false),
    show(checkup) {
      checking.hidden = true;
      fill(amount, describeAmount(checkup));
      const seconds = checkup.findings?.seconds ?? 0;
      if (seconds !== (checkedS ?? seconds)) outcome.querySelector("[role=alert]")?.remove(); // of other recordings
      checkedS = seconds;
      isEnough = checkup.findings?.lack === "";
      drawButton();
    },
  };
}

function describeAmount({ findings, failure, scant_s: scantS, enough_s: enoughS }) {
  if (failure) return refusal(failure);
  const { seconds = 0, lack, faults = [], missing_phones: missing, is_transcribed: isTranscribed } = findings ?? {};
  const [, tone, text] = [
    [!findings, "plain", "Nothing yet. About forty sentences make a good voice."],
    [lack, "poor", "Too little speech to train on yet. Keep going."],
    [seconds < scantS, "fair", "Enough for a rough first try."],
    [seconds < enoughS, "fair", "Enough for a fair voice. A little more will sound better."],
    [true, "good", "Enough for a good voice."],
  ].find(([applies]) => applies);
  return [
    h("p.amount", {}, h("strong", {}, clock(seconds)), `Aim for ${clock(enoughS)} or more`),
    h(`progress.${tone}`, { max: enoughS, value: seconds, ariaLabel: "Speech so far" }),
    h("p.advice", {}, text),
    isTranscribed && (missing.length
      ? h("p.muted.phones", {}, "Sounds still missing: ", missing.map((phone) => h("span.tag", {}, phone)))
      : h("p.muted", {}, "No common sound is missing.")),
    faults.length > 0 && notice("fair", steps(faults)),
  ];
}

function describe(job, { name, has_report: hasReport }) {
  const href = `reports/${encodeURIComponent(name)}/index.html`;
  const report = h("a", { href, target: "_blank" }, "Read the training report");
  if (job?.state === "failed") return refusal(job.failure);
  if (job?.state === "cancelled") return notice("plain", "Training was cancelled. Nothing has changed.");
  if (job?.state !== "done") return !job && hasReport && h("p", {}, report);
  const { verdict, outlook } = job.result;
  return [
    notice(verdict.grade === "good" ? "good" : "fair", h("strong", {}, verdict.headline), h("p", {}, outlook),
      h("details", {}, h("summary", {}, "What to do next"), steps(verdict.steps))),
    h("a.button.primary.large", { href: address(name, "convert") }, "Hear this voice"),
    h("p", {}, report),
  ];
}
