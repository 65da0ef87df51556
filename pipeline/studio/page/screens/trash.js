// What has been deleted or replaced.

import { counted, h } from "../dom.js";
import { dialog, redraw, toast } from "../parts/messages.js";
import { call } from "../server.js";

export async function trash() {
  const deletions = await call("list_trash");
  const warning = h("p", {}, `This deletes ${counted(deletions.length, "item")} for good.`);
  const empty = () => dialog("Empty the trash?", warning, "Delete for good", () => call("empty_trash").then(redraw));
  return h(".stack.wide", {},
    h(".row.between", {}, h("h1", {}, "Trash"), deletions.length > 0 && h("button", { onclick: empty }, "Empty the trash")),
    h("section.card", {}, h("ul.list", {},
      deletions.map(row),
      !deletions.length && h("li.empty", {},
        "Nothing here. What you delete or replace waits here until you empty the trash."))));
}

function row({ id, label, time_s: timeS }) {
  async function onclick() {
    const displaced = await call("restore", { deletion: id });
    toast(displaced ? "Restored. What had taken its place is now in the trash." : "Restored.");
    redraw();
  }
  const when = new Date(1000 * timeS).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return h("li", {}, h(".grow", {}, label, h("small", {}, when)),
    h("button", { onclick, ariaLabel: `Restore ${label}` }, "Restore"));
}
