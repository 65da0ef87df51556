// The alignment and training pages: the catalogue of utterances, and the one that is chosen.
(() => {
  const figure = document.getElementById("chosen");
  const [caption, account, pager, menu, trouble, viewer, doubts] = [
    "figcaption", ".account", ".parts", ".parts select", ".trouble", "speech-viewer", ".doubts",
  ].map((selector) => figure.querySelector(selector));
  const hasTwoSpeakers = new Set(data.rows.map((row) => row.who)).size > 1;
  let shown = {};

  const tag = (row) => element("span", { className: `tag ${row.tone}` }, row.standing);
  const minutes = (timeS) =>
    `${Math.floor(timeS / 60)}:${String(Math.floor(timeS % 60)).padStart(2, "0")}`;

  /** The one account of an utterance, for its row and for its picture. */
  function findings(row) {
    const reasons = [...new Set(row.doubts.map((doubt) => doubt.reason))];
    const problems = [...new Set([...reasons, ...row.problems.split("; ")])].filter(Boolean);
    if (row.excluded_s) problems.push(`${row.excluded_s.toFixed(1)} s kept out of training`);
    return problems.length ? [element("b", {}, problems.join("; ")), " "] : [];
  }

  function textgridLink(row, properties = {}) {
    if (!row.textgrid) return [];
    const href = row.textgrid.toWellFormed().split("/").map(encodeURIComponent).join("/");
    return [element("a", { href, ...properties }, "TextGrid")];
  }

  function partAt(row, timeS) {
    return row.parts.findLast((part) => part.start_s <= timeS) ?? row.parts[0];
  }

  function describeDoubt(row, doubt) {
    const span = `${doubt.start_s.toFixed(2)} to ${doubt.end_s.toFixed(2)} s`;
    const button = element("button", { type: "button" }, `Play ${span}`);
    button.onclick = async () => {
      const view = await showPart(row, partAt(row, doubt.start_s), doubt.start_s);
      if (view) viewer.play(Math.max(doubt.start_s - view.start_s, 0), doubt.end_s - view.start_s);
    };
    const words = doubt.words ? `“${shortened(doubt.words)}”` : "A pause";
    const item = element("li", {}, button, element("p", {}, `${words}: ${doubt.reason}.`));
    if (doubt.word) {
      item.lastChild.append(
        " ", element("b", {}, `“${doubt.word}”`), ` fits worst; it was read as /${doubt.phones}/. `,
        "If other words are said, mend the transcript. If this one is said another way, correct " +
        "the phones in this line and put it in a lexicon (--lexicon FILE): ",
        element("code", {}, `${doubt.word} ${doubt.phones}`),
      );
    }
    return item;
  }

  function describe(row, part) {
    const where = hasTwoSpeakers ? `${row.who}: ${row.file}` : row.file;
    const file = row.file ? [element("span", { className: "note" }, where)] : [];
    caption.replaceChildren(element("b", {}, row.name), tag(row), ...file, ...textgridLink(row));
    account.replaceChildren(...findings(row), shortened(part?.words || row.text, 1000));
    const own = row.doubts.filter((doubt) => partAt(row, doubt.start_s) === part);
    doubts.replaceChildren(...own.map((doubt) => describeDoubt(row, doubt)));
    if (shown.row !== row) offerParts(row);
    menu.selectedIndex = row.parts.indexOf(part);
  }

  function offerParts(row) {
    const faulty = new Set(row.doubts.map((doubt) => partAt(row, doubt.start_s)));
    const title = (part) => [minutes(part.start_s), faulty.has(part) && "(kept out in part)",
      shortened(part.words ?? "", 50)].filter(Boolean).join(" ");
    menu.replaceChildren(...row.parts.map((part) => new Option(title(part))));
    pager.hidden = row.parts.length < 2;
  }

  function offerAudio(row, view) {
    const from = row.parts.length > 1 ? ` from ${Math.round(view.start_s)} s` : "";
    caption.querySelector("[download]")?.remove();
    caption.append(element("a", {
      href: `data:audio/flac;base64,${view.flac}`,
      download: `${row.name.split("/").at(-1)}${from}.flac`,
      title: "Save what is shown, at 16 kHz",
    }, "Audio"));
  }

  /** Resolves to the view, unless there is none or another was asked for meanwhile. */
  async function showPart(row, part, timeS) {
    if (shown.row !== row || shown.part !== part) {
      describe(row, part);
      viewer.stop();
      figure.ariaBusy = true;
      shown = { row, part };
      shown.view = draw(shown);
    }
    const wanted = shown;
    const view = await wanted.view;
    if (!view || wanted !== shown) return undefined;
    if (timeS) viewer.reveal(timeS - view.start_s);
    return view;
  }

  async function draw(wanted) {
    let view;
    let complaint = "";
    try {
      if (!wanted.part) throw new Error("It was not used, so the report holds none of its sound.");
      view = await load(wanted.part);
      if (wanted !== shown) return undefined;
      viewer.hidden = false;
      await viewer.show(view);
    } catch (error) {
      [view, complaint] = [undefined, error.message];
    }
    if (wanted !== shown) return undefined;
    if (view) offerAudio(wanted.row, view);
    Object.assign(trouble, { hidden: !complaint, textContent: complaint });
    viewer.hidden = !view;
    figure.ariaBusy = false;
    return view;
  }

  /** At the given time, or else where the search finds its words, or at its first fault. */
  async function open(row, timeS) {
    const query = timeS ? "" : catalogue.query;
    const found = query && row.parts.find((part) => plain(part.words ?? "").includes(query));
    const view = await showPart(row, found || partAt(row, timeS || row.doubts[0]?.start_s), timeS);
    const words = query && view?.tiers.find((tier) => tier.name === "words");
    if (!words) return;
    const from = (k) => plain(words.labels.slice(k).join(" "));
    const first = words.labels.findIndex((label, k) => label && from(k).startsWith(query));
    if (first >= 0) viewer.reveal(words.edges_s[first]);
  }

  const number = (title, name, digits, scale = 1) =>
    ({ title, digits, value: (row) => (row[name] === null ? null : scale * row[name]) });
  const columns = [
    { title: "Name", kind: "name", value: (row) => row.name },
    ...(hasTwoSpeakers ? [{ title: "Speaker", value: (row) => row.who }] : []),
    { title: "Status", value: (row) => row.standing, show: (row) => [tag(row)] },
    number("Seconds", "duration_s", 1),
    number("Badness", "badness", 2),
    number("Fit", "fit", 1),
    number("Likely %", "posterior", 0, 100),
    number("Above noise dB", "snr_db", 0),
    number("Clipped %", "clipped_percent", 1),
    {
      title: "Findings and text",
      kind: "text",
      value: (row) => row.text || null,
      show: (row) => [...findings(row), shortened(row.text)],
    },
    { title: "File", value: (row) => row.textgrid ?? null, show: (row) => textgridLink(row, { tabIndex: -1 }) },
  ].filter((column) => data.rows.some((row) => column.value(row) !== null) || column.kind);

  for (const row of data.rows) {
    row.search = `${row.name} ${row.text} ${row.problems}`;
    row.groups = [row.standing, row.excluded_s && "kept out of training", hasTwoSpeakers && row.who]
      .filter(Boolean);
  }
  const catalogue = new Catalogue(document.getElementById("listen"), data.rows, columns, {
    noun: "utterance",
    open,
    play: () => (viewer.hidden || viewer.hasAttribute("playing") ? viewer.stop() : viewer.play()),
  });
  catalogue.choose(data.rows.find((row) => row.parts.length));

  const turnTo = (index) => index in shown.row.parts && showPart(shown.row, shown.row.parts[index]);
  menu.onchange = () => turnTo(menu.selectedIndex);
  figure.querySelector(".earlier").onclick = () => turnTo(menu.selectedIndex - 1);
  figure.querySelector(".later").onclick = () => turnTo(menu.selectedIndex + 1);

  for (const link of document.querySelectorAll("a[data-name]")) {
    const { who, name, at } = link.dataset;
    link.onclick = (event) => {
      event.preventDefault();
      const row = data.rows.find((each) => each.who === who && each.name === name);
      catalogue.choose(row, Number(at)).then(() => {
        figure.scrollIntoView({ block: "nearest" });
        viewer.querySelector(".play").focus({ preventScroll: true });
      });
    };
  }
})();
