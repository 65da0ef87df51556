// The evaluation page: the catalogue of sentences, and a player for each system's reading of one.
(() => {
  const figure = document.getElementById("chosen");
  const [caption, account, trouble, players] = ["figcaption", ".account", ".trouble", ".players"]
    .map((selector) => figure.querySelector(selector));
  const voices = data.players.slice(1, -2);

  function player(row, clips, [system, label]) {
    const src = `data:audio/flac;base64,${clips[system]}`;
    const distortion = row.measures?.[system]?.mcd_db;
    const note = distortion ? ` · MCD ${distortion.toFixed(2)} dB` : "";
    return element("label", {}, label, note, element("audio", { controls: true, src }));
  }

  async function open(row) {
    let complaint = "";
    figure.ariaBusy = true;
    const clips = await load(row).catch((error) => void (complaint = error.message));
    if (row !== catalogue.chosen) return;
    const partner = `beside the target's ${row.target}${row.measures ? "" : ", which may say something else"}`;
    caption.replaceChildren(element("b", {}, row.name), element("span", { className: "note" }, partner));
    account.textContent = shortened(row.text, 1000);
    Object.assign(trouble, { hidden: !complaint, textContent: complaint });
    players.replaceChildren(...(clips ? data.players.map((each) => player(row, clips, each)) : []));
    figure.ariaBusy = false;
  }

  function play() {
    const converted = players.querySelectorAll("audio")[1];
    if (converted?.paused) converted.play();
    else converted?.pause();
  }

  const measure = (title, system, key, digits) =>
    ({ title, digits, value: (row) => row.measures?.[system][key] ?? null });
  const [[first]] = voices;
  const measures = voices.length > 1
    ? voices.map(([system, label]) => measure(`${label}, MCD dB`, system, "mcd_db", 2))
    : [
      measure("Converted, MCD dB", first, "mcd_db", 2),
      measure("Pitch error, cents", first, "pitch_error_cents", 0),
      measure("Pitch correlation", first, "pitch_correlation", 2),
      measure("Duration error, %", first, "duration_error_percent", 1),
    ];
  const columns = [
    { title: "Name", kind: "name", value: (row) => row.name },
    measure("Unconverted, MCD dB", "source", "mcd_db", 2),
    ...measures,
    { title: "Text", kind: "text", value: (row) => row.text || null, show: (row) => [shortened(row.text)] },
  ].filter((column) => data.rows.some((row) => column.value(row) !== null));

  for (const row of data.rows) row.search = `${row.name} ${row.target} ${row.text}`;
  const section = document.getElementById("listen");
  const catalogue = new Catalogue(section, data.rows, columns, { noun: "sentence", open, play });
  catalogue.choose(data.rows[0]);
})();
