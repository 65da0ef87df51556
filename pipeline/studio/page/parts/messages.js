// Notices, toasts, dialogs and progress.

import { fill, h, iconButton } from "../dom.js";
import { call } from "../server.js";

const TOAST_MS = 10000;
const PLACES_OF_OPTIONS = [
  [/--(language|speaker|encoding)\b/, "Here, choose that under “Language and prompts”."],
  [/--format\b/, "Here, choose that beside “Download”."],
];

/** `tone` is good, fair, poor or plain. */
export function notice(tone, ...content) {
  return h(`.notice.${tone}`, { role: tone === "poor" ? "alert" : "status" }, content);
}

/** A workflow's remedy may name an option of the command, so this says where the page has it. */
export function refusal(message) {
  const [, place] = PLACES_OF_OPTIONS.find(([option]) => option.test(message)) ?? [];
  return notice("poor", h("p", {}, message), place && h("p", {}, h("strong", {}, place)));
}

export function steps(list) {
  const items = list.map(({ action, detail }) => h("li", {}, h("strong", {}, action), ` ${detail}`));
  return list.length > 0 && h("ul.steps", {}, items);
}

export function toast(text, { tone = "plain", undo } = {}) {
  const close = () => element.remove();
  const element = h(`.toast.${tone}`, {},
    h("span", {}, text),
    undo && h("button", { onclick: () => (close(), undo()) }, "Undo"),
    iconButton("close", "Dismiss", close));
  fill(document.getElementById("toasts"), element);
  if (tone !== "poor") setTimeout(close, TOAST_MS);
}

/** Deletes by one of the server's actions, and offers to undo it. */
export async function remove(action, values, onChange) {
  const deletion = await call(action, values);
  const undo = () => call("restore", { deletion: deletion.id }).then(onChange);
  if (deletion) toast(`Moved to the trash: ${deletion.label}`, { undo });
  onChange();
}

export function redraw() {
  dispatchEvent(new Event("redraw"));
}

/** It stays open, and says why, if `submit` fails. */
export function dialog(title, content, verb, submit) {
  const complaint = h("");
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      await submit();
      element.close();
    } catch (error) {
      fill(complaint, refusal(error.message));
    }
  };
  const element = h("dialog", { ariaLabel: title, onclose: () => element.remove() },
    h("form.stack", { onsubmit }, h("h2", {}, title), content, complaint,
      h(".row.end", {},
        h("button", { type: "button", onclick: () => element.close() }, "Cancel"),
        h("button.primary", {}, verb))));
  document.body.append(element);
  element.showModal();
}

/** A job's step and its bar. Between the steps that are counted, it shows `usual`. */
export function jobProgress(kind, project, usual) {
  const [label, bar] = [h("span", { role: "status" }), h("progress", { ariaLabel: usual })];
  const onclick = () => call("cancel_job", { project, kind });
  const element = h(".job", { hidden: true }, h("", {}, label, bar), h("button", { onclick }, "Cancel"));
  function show(job) {
    element.hidden = job?.state !== "running";
    const [step, done, total] = job?.step ?? [];
    const isCounting = done < total;
    label.textContent = `${isCounting ? step : usual}…`;
    if (isCounting) bar.value = done / total;
    else bar.removeAttribute("value");
  }
  return { element, show };
}

export function waiting(text) {
  return h("p.waiting", { role: "status" }, text);
}
