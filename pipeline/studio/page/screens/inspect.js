// A corpus: every utterance in a list that can be searched, beside the one that is open.

import { address, counted, fill, h, menu } from "../dom.js";
import { jobOf, startJob, watchJob } from "../jobs.js";
import { jobProgress, refusal } from "../parts/messages.js";
import { askAboutSpeaker } from "../parts/speaker.js";
import { utterancePanel } from "../parts/utterance.js";
import { call } from "../server.js";

const PAGE = 100; // rows are made as they are scrolled to
const SHOWN = {
  all: ["All", () => true],
  flagged: ["With a problem", (row) => row.problems],
  untranscribed: ["Without a transcript", (row) => !row.text && !row.is_timed],
};
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

export async function inspect(project, signal) {
  const { name } = project;
  let corpus = await call("open_corpus", { project: name });
  if (!corpus.rows.length) return nothing(name);

  const align = () => startJob("align", { project: name });
  const panel = utterancePanel(name, align);
  const list = utteranceList(panel.show);
  const [summary, complaint] = [h("p.muted.grow"), h(".stack")];
  const progress = jobProgress("align", name, "Aligning");
  const tools = h(".row", {}, summary,
    h("button.quiet.small", { onclick: () => askAboutSpeaker(project) }, "Language and prompts"),
    h("button.small", { onclick: align }, "Align again"));

  function draw() {
    const outdated = corpus.summary && !corpus.is_current ? ["The files have changed since"] : [];
    summary.textContent = `${[corpus.summary ?? "Not aligned yet", ...outdated].join(". ")}.`;
    list.show(corpus.rows);
  }

  watchJob("align", name, signal, async (job, hasJustEnded) => {
    progress.show(job);
    tools.hidden = job?.state === "running";
    fill(complaint, job?.failure && refusal(job.failure));
    if (!hasJustEnded) return;
    corpus = await call("open_corpus", { project: name });
    draw();
  });
  draw();
  if (!corpus.is_current && jobOf("align", name)?.state !== "running") align();
  return h(".stack", {}, h(".aligning", {}, tools, progress.element), complaint,
    h(".columns.inspector", {}, list.element, panel.element));
}

function nothing(name) {
  return h("section.card.stack.centred", {}, h("h2", {}, "There is nothing to inspect yet"),
    h("p.muted", {}, "Each recording will show here with its spectrogram, words and sounds."),
    h("", {}, h("a.button.primary", { href: address(name, "record") }, "Add recordings")));
}

function utteranceList(onChoose) {
  const search = h("input", {
    type: "search", placeholder: "Search names, words and problems", ariaLabel: "Search", oninput: filter,
  });
  const shown = menu(Object.entries(SHOWN).map(([key, [label]]) => [key, label]), { ariaLabel: "Show", onchange: filter });
  const order = menu([["worst", "Worst first"], ["name", "By name"]], { ariaLabel: "Order", onchange: filter });
  const count = h("p.muted", { role: "status", id: "matches" });
  const list = h("ul.utterances", { role: "listbox", tabIndex: 0, ariaLabel: "Utterances" });
  let [rows, matches, chosen] = [[], [], undefined];

  function filter() {
    const terms = search.value.toLowerCase().split(/\s+/);
    matches = rows.filter((row) => SHOWN[shown.value][1](row) && terms.every((term) => row.searched.includes(term)));
    if (order.value === "name") matches.sort((a, b) => byName(a.name, b.name));
    const all = counted(rows.length, "utterance");
    count.textContent = matches.length < rows.length ? `${matches.length.toLocaleString("en")} of ${all}` : all;
    fill(list);
    extend();
  }

  function extend() {
    const made = list.children.length;
    list.append(...matches.slice(made, made + PAGE).map((row, k) => item(row, made + k)));
    mark();
  }

  function item(row, number) {
    return h("li", { role: "option", id: `utterance-${number}`, onclick: () => choose(row) },
      h("strong.clipped", {}, row.name),
      h("small.clipped", { dir: "auto" }, row.text || (row.is_timed ? "Timed text" : "No transcript")),
      row.problems && h("span.tag.fair.clipped", {}, row.problems));
  }

  function mark() {
    const current = list.children[matches.indexOf(chosen)];
    for (const each of list.children) each.ariaSelected = each === current;
    list.setAttribute("aria-activedescendant", current?.id ?? "");
    return current;
  }

  function choose(row) {
    onChoose((chosen = row));
    return mark();
  }

  list.onscroll = () => list.scrollTop + 2 * list.clientHeight > list.scrollHeight && extend();
  list.onkeydown = (event) => {
    const next = matches[matches.indexOf(chosen) + { ArrowUp: -1, ArrowDown: 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    choose(next)?.scrollIntoView({ block: "nearest" });
  };

  function show(latest) {
    rows = latest.map((row) => ({ ...row, searched: `${row.name} ${row.text} ${row.problems ?? ""}`.toLowerCase() }));
    filter();
    choose(rows.find((row) => row.name === chosen?.name) ?? matches[0] ?? rows[0]);
  }
  return { element: h("section.card.stack", {}, search, h(".row.halves", {}, shown, order), count, list), show };
}
