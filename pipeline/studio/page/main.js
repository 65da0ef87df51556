// Which screen the address asks for.

import { fill, h } from "./dom.js";
import { followServer } from "./jobs.js";
import { notice, toast } from "./parts/messages.js";
import { home } from "./screens/home.js";
import { trash } from "./screens/trash.js";
import { voice } from "./screens/voice.js";

const main = document.querySelector("main");
let leaving = new AbortController();

/** A screen gets a signal that fires when it is left, and stops its sound and listeners by it. */
async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, screen, name, tab] = location.hash.split("/");
  document.title = "hmmvc studio";
  let content;
  try {
    if (screen === "voice") content = await voice(decodeURIComponent(name), tab, signal);
    else content = await (screen === "trash" ? trash : home)(signal);
  } catch (error) {
    content = notice("poor", error.message, h("a.button", { href: "#/" }, "Back to the voices"));
  }
  if (signal.aborted) return;
  fill(main, content);
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
}

addEventListener("hashchange", show);
addEventListener("redraw", show);
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  toast(event.reason.message, { tone: "poor" });
});
// After a click with the mouse, Space should work the screen, and not that button again.
addEventListener("click", ({ detail: clicks, target }) => {
  if (clicks) target.closest("button, summary, [type=checkbox], [type=radio]")?.blur();
});
// A file that misses its drop zone would take the place of the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
await followServer((isThere) => (document.getElementById("gone").hidden = isThere));
show();
