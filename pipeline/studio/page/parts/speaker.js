// The dialogs that describe a speaker.

import { address, field, fill, h, menu } from "../dom.js";
import { call } from "../server.js";
import { dialog, redraw } from "./messages.js";

const NAMES = new Intl.DisplayNames("en", { type: "language", languageDisplay: "standard", fallback: "none" });

export function languageName(code) {
  try {
    return NAMES.of(code) ?? code;
  } catch {
    return code; // some of espeak-ng's codes are its own
  }
}

/** It starts with the one language, since the list comes from a worker that may still be loading. */
function languageMenu(current) {
  const select = menu([[current, languageName(current)]]);
  call("list_languages").then((codes) => {
    const named = [...new Set([current, ...codes])].map((code) => [code, `${languageName(code)} · ${code}`]);
    named.sort(([, a], [, b]) => a.localeCompare(b));
    fill(select, named.map(([value, name]) => h("option", { value, selected: value === current }, name)));
  });
  return select;
}

export function askForNewVoice() {
  const [name, language] = [h("input", { required: true, autocomplete: "off" }), languageMenu("en-us")];
  dialog("Make a voice", [
    field("Name", name, "Whose voice is it? This also names its folder."),
    field("Language", language, "The one that the recordings are in."),
  ], "Continue", async () => {
    const project = name.value.trim();
    await call("create_project", { project, language: language.value });
    location.hash = address(project, "record");
  });
}

export function askAboutSpeaker({ name, profile }) {
  const inputs = {
    language: languageMenu(profile.language),
    prompts: h("textarea", { rows: 6, value: profile.prompts.join("\n") }),
    speaker: h("input", { value: profile.speaker ?? "" }),
    encoding: h("input", { value: profile.encoding }),
  };
  dialog("Language and prompts", [
    field("Language", inputs.language),
    field("Your own prompts", inputs.prompts,
      "A sentence on each line; about forty are enough. English has prompts built in."),
    h("details", { open: Boolean(profile.speaker) }, h("summary", {}, "For a corpus from elsewhere"),
      h(".stack", {},
        field("Speaker", inputs.speaker, "The one to take, where its lists name several."),
        field("Encoding of the transcripts", inputs.encoding, "Such as utf-8 or cp1251."))),
  ], "Save", async () => {
    const values = Object.entries(inputs).map(([key, input]) => [key, input.value]);
    await call("describe_speaker", { project: name, ...Object.fromEntries(values) });
    redraw();
  });
}
