// Files and folders that are dropped or chosen, uploaded one after another.

import { counted, fill, h, icon } from "../dom.js";
import { Gone, upload } from "../server.js";
import { notice } from "./messages.js";

/** `onDone` gets the paths of the files that were taken. */
export function dropzone(folder, hint, onDone) {
  const [status, complaints] = [h(".stack"), h(".stack")];
  const picker = h("input", { type: "file", multiple: true, hidden: true });
  const zone = h("button.dropzone", { onclick: () => picker.click() },
    icon("upload"), h("span", {}, h("strong", {}, "Drop audio or video here"), " or choose files"),
    h("small", {}, hint));
  let queue = Promise.resolve();
  const enqueue = (files) => (queue = queue.finally(async () => send(await files)));

  async function send(files) {
    const [taken, failures, bar] = [[], [], h("progress", { ariaLabel: "Upload" })];
    fill(complaints);
    for (const [number, [name, file]] of files.entries()) {
      fill(status, h("span.muted", {}, `Adding ${name} (${number + 1} of ${files.length})…`), bar);
      try {
        taken.push(await upload(`${folder}/${name}`, file, (share) => (bar.value = (number + share) / files.length)));
      } catch (error) {
        failures.push(h("p", {}, error.message));
        if (error instanceof Gone) break;
      }
    }
    const heading = h("strong", {}, `${counted(files.length - taken.length, "file")} could not be added.`);
    fill(complaints, failures.length > 0 && notice("poor", heading, failures));
    fill(status);
    if (taken.length) onDone(taken);
  }

  picker.onchange = () => {
    enqueue([...picker.files].map((file) => [file.name, file]));
    picker.value = "";
  };
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = ({ dataTransfer }) => {
    zone.classList.remove("over");
    const items = [...dataTransfer.items].filter((item) => item.kind === "file");
    enqueue(Promise.all(items.map(filesOf)).then((lists) => lists.flat()));
  };
  return h(".stack", {}, zone, picker, status, complaints);
}

/** Pairs of a path and its file. */
function filesOf(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  return entry?.isDirectory ? filesUnder(entry) : [[file.name, file]];
}

async function filesUnder(entry) {
  const promised = (owner, method) => new Promise((...settlers) => owner[method](...settlers));
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) return [[entry.fullPath.slice(1), await promised(entry, "file")]];
  const [reader, found] = [entry.createReader(), []];
  for (let batch; (batch = await promised(reader, "readEntries")).length; ) {
    for (const each of batch) found.push(...(await filesUnder(each)));
  }
  return found;
}
