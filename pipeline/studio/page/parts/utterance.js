// One utterance: its spectrogram, labels and scores, and the forms that mend it.

import "../viewer.js";
import { clock, field, fill, h } from "../dom.js";
import { call, coalesced } from "../server.js";
import { notice, refusal, toast } from "./messages.js";

const FIGURES = {
  duration_s: ["Length", (seconds) => `${seconds.toFixed(1)} s`],
  posterior: ["Phones likely", (share) => `${Math.round(100 * share)}%`],
  badness: ["Badness", (value) => value.toFixed(2)],
  snr_db: ["Over the noise", (level) => `${Math.round(level)} dB`],
};

export function utterancePanel(project, align) {
  const [title, remarks, figures, guesses] = [h("h2.grow"), h(".stack"), h("dl.figures.small"), h("p.muted.phones")];
  const viewer = h("speech-viewer", { hidden: true });
  const parts = h("select", { ariaLabel: "Part", hidden: true, onchange: () => load() });
  const text = h("textarea", { rows: 2, dir: "auto" });
  const [word, phones] = [h("input", { required: true, dir: "auto" }), h("input", { spellcheck: false })];
  const timed = h("p.muted", {}, "Its text comes from a TextGrid or subtitles. Mend it in that file, and align again.");
  let row, view;

  const transcript = mending([field("Transcript", text)], "Save the transcript", async () => {
    const mended = row;
    await call("mend_transcript", { project, file: row.file, text: text.value });
    mended.text = text.value;
  });
  const pronunciation = mending([
    h(".row.halves", {}, field("Word", word), field("Its phones", phones)),
    h("small", {}, "Click a word above to fill this in. Write IPA or ARPAbet, with spaces. ",
      "It holds for the whole corpus. To go back to the usual phones, save the word with none."),
    guesses,
  ], "Save the pronunciation", () => call("mend_pronunciation", { project, word: word.value, phones: phones.value }));

  function mending(content, verb, save) {
    const complaint = h(".stack");
    async function onsubmit(event) {
      event.preventDefault();
      fill(complaint);
      try {
        await save();
        await align();
        toast("Saved. The corpus is being aligned again.");
      } catch (error) {
        fill(complaint, refusal(error.message));
      }
    }
    return h("form.stack.ruled", { onsubmit }, content, complaint, h("", {}, h("button", {}, verb)));
  }

  const load = coalesced(async (isOutdated) => {
    const { name, file, problems } = row;
    const part = Math.max(parts.selectedIndex, 0);
    const finding = problems && notice("fair", `${problems[0].toUpperCase()}${problems.slice(1)}.`);
    try {
      view = file && (await call("view_utterance", { project, name, file, part }));
      if (isOutdated()) return;
      fill(remarks, finding);
      viewer.hidden = !view;
      if (!view) return; // a dropped stretch of a file
      fill(parts, view.parts.map(({ start_s: startS, is_faulty: isFaulty }, k) =>
        h("option", { selected: k === part }, `From ${clock(startS)}${isFaulty ? ", with a fault" : ""}`)));
      fill(guesses, view.guessed.length > 0 && ["Guessed: ", view.guessed.map(guess)]);
      parts.hidden = view.parts.length < 2;
      await viewer.show(view);
      viewer.ariaBusy = isOutdated();
    } catch (error) {
      viewer.hidden = true;
      fill(remarks, refusal(error.message));
    }
  });

  function guess(spelling) {
    const { labels = [], edges_s: edgesS } = view.tiers.find((tier) => tier.name === "words") ?? {};
    const at = labels.indexOf(spelling);
    const onclick = () => offer({ label: spelling, fromS: edgesS?.[at], toS: edgesS?.[at + 1] });
    return h("button.small", { type: "button", onclick }, spelling);
  }

  function offer({ label, fromS, toS }) {
    const { labels = [], edges_s: edgesS } = view.tiers.find((tier) => tier.name === "phones") ?? {};
    word.value = label;
    phones.value = labels.filter((_, k) => edgesS[k] >= fromS && edgesS[k] < toS).join(" ");
  }

  viewer.addEventListener("choose", ({ detail }) => detail.tier === "words" && detail.label && offer(detail));

  function show(latest) {
    // New scores for the same utterance must not wipe what is being typed.
    if (latest.name !== row?.name || text.value === row.text) text.value = latest.text;
    if (latest.name !== row?.name) Object.assign(parts, { length: 0, hidden: true });
    row = latest;
    title.textContent = row.name;
    transcript.hidden = row.is_timed || !row.file;
    timed.hidden = !row.is_timed;
    viewer.ariaBusy = true;
    fill(figures, Object.entries(FIGURES).map(([key, [label, format]]) =>
      typeof row[key] === "number" && h("", {}, h("dt", {}, label), h("dd", {}, format(row[key])))));
    load();
  }

  const element = h("section.card.stack", { ariaLabel: "Utterance" },
    h(".row", {}, title, parts), remarks, viewer, figures, transcript, timed, pronunciation);
  return { element, show };
}
