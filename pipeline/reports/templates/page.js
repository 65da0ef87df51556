"use strict";

function sortBy(header) {
  const table = header.closest("table");
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  const numeric = header.classList.contains("number");
  const collator = new Intl.Collator(undefined, { numeric: true });
  const key = (row) => row.cells[header.cellIndex].textContent.trim();
  const rows = [...table.tBodies[0].rows].sort((first, second) => {
    const [a, b] = [key(first), key(second)];
    if (!a || !b) return !a - !b; // empty cells go last either way
    return sign * (numeric ? a - b : collator.compare(a, b));
  });
  table.tBodies[0].append(...rows);
  for (const cell of header.parentElement.cells) cell.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
}

// Web Audio starts and stops on the sample; an <audio> element would overshoot a short phone.
let context;
let playing;
const decoded = new Map();

async function play(button) {
  const figure = button.closest("figure");
  context ??= new AudioContext();
  if (!decoded.has(figure)) {
    const bytes = Uint8Array.from(atob(figure.dataset.flac), (letter) => letter.charCodeAt(0));
    decoded.set(figure, context.decodeAudioData(bytes.buffer));
  }
  const source = new AudioBufferSourceNode(context, { buffer: await decoded.get(figure) });
  const [from, to] = ["--from", "--to"].map((name) => Number(button.style.getPropertyValue(name)));
  playing?.source.stop();
  playing?.button.classList.remove("playing");
  playing = { source, button };
  button.classList.add("playing");
  source.onended = () => {
    if (playing.source === source) button.classList.remove("playing");
  };
  source.connect(context.destination);
  source.start(0, from, to - from);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("th button")) sortBy(target.parentElement);
  if (target.matches("figure button")) play(target);
});

// Where an excerpt is wider than the page, open it at its first stretch kept out of training.
for (const strip of document.querySelectorAll(".viewer .wide")) {
  strip.scrollLeft = (strip.querySelector(".excluded")?.offsetLeft ?? 0) - strip.clientWidth / 3;
}
