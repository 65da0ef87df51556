// The server's long jobs as it reports them, and whether it is still there.

import { call, socketAddress } from "./server.js";

const RETRY_MS = 2000;
const changes = new EventTarget();
let jobs = [];

/** A report that was already on its way does not undo a job that we have started since. */
function publish(latest) {
  jobs = latest.map((job) => {
    const known = jobOf(job.kind, job.project);
    return known?.number > job.number ? known : job;
  });
  changes.dispatchEvent(new Event("change"));
}

/** `onPresence` is told whether the server is there. It resolves once that is first known. */
export function followServer(onPresence) {
  const socket = new WebSocket(socketAddress("jobs"));
  socket.onmessage = ({ data }) => {
    onPresence(true);
    publish(JSON.parse(data));
  };
  socket.onclose = () => {
    onPresence(false);
    const failure = "The studio stopped before this was done.";
    publish(jobs.map((job) => (job.state === "running" ? { ...job, state: "failed", failure } : job)));
    setTimeout(followServer, RETRY_MS, onPresence);
  };
  return new Promise((resolve) => changes.addEventListener("change", resolve, { once: true }));
}

export function jobOf(kind, project) {
  return jobs.find((job) => job.kind === kind && job.project === project);
}

export async function startJob(action, values) {
  const job = await call(action, values);
  const known = jobOf(job.kind, job.project);
  if (!(known?.number >= job.number)) publish([...jobs.filter((each) => each !== known), job]);
}

/** `show` gets the job now and at each change, and is told when it has just ended well. */
export function watchJob(kind, project, signal, show) {
  let shown = jobOf(kind, project);
  show(shown, false);
  changes.addEventListener("change", () => {
    const [before, job] = [shown, (shown = jobOf(kind, project))];
    if (JSON.stringify(job) !== JSON.stringify(before)) show(job, job?.state === "done");
  }, { signal });
}
