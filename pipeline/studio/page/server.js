// Everything that the page asks of the server.

export class Gone extends Error {
  message = "The studio is not running. Start it again with hmmvc studio.";
}

async function post(action, values, signal) {
  let response;
  try {
    response = await fetch(`api/${action}`, { method: "POST", body: JSON.stringify(values), signal });
  } catch {
    throw new Gone();
  }
  if (!response.ok) throw failureIn(await response.text());
  return response;
}

function failureIn(text) {
  return new Error(text.startsWith("{") ? JSON.parse(text).failure : text);
}

/** With a signal, leaving the screen stops the work too. */
export async function call(action, values = {}, signal) {
  return (await post(action, values, signal)).json();
}

/** The sound that an action answers with. `wholeS` is the length of the recording that it begins. */
export async function fetchSound(action, values, signal) {
  const response = await post(action, values, signal);
  const decoder = new OfflineAudioContext(1, 1, 48000);
  const buffer = await decoder.decodeAudioData(await response.arrayBuffer());
  return { buffer, wholeS: Number(response.headers.get("Whole-Seconds")) };
}

/** What does not change while the server runs. */
export const about = await call("about");

/** Unlike fetch, XMLHttpRequest tells how much has been sent. */
export function upload(path, file, onProgress) {
  return new Promise((resolve, reject) => {
    if (file.size > about.largest_upload_bytes) {
      const limit = `${about.largest_upload_bytes / 1e9} GB`;
      throw new Error(`${file.name} is over ${limit}. Copy it into the studio's folder.`);
    }
    const request = new XMLHttpRequest();
    request.open("PUT", `api/upload?${new URLSearchParams({ path })}`);
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / (total || 1));
    request.onerror = () => reject(new Gone());
    request.onload = () => {
      if (request.status === 200) resolve(JSON.parse(request.responseText));
      else reject(failureIn(request.responseText));
    };
    request.send(file);
  });
}

export function socketAddress(name) {
  return new URL(`api/${name}`, location).href.replace("http", "ws");
}

export function fileAddress(path) {
  return `files/${path.toWellFormed().split("/").map(encodeURIComponent).join("/")}`;
}

/** Runs `work` one at a time. Calls that come meanwhile become one more run, after this one. */
export function coalesced(work) {
  let [isRunning, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await work(() => isWanted);
      }
    } finally {
      isRunning = false;
    }
  };
}
