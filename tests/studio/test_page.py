"""Every screen and its failures, in Chromium with a WAV file as its microphone."""

import re
import shutil
from urllib.parse import quote

import numpy as np
import pytest
import scipy.signal
import soundfile

from benchmarks.studio_driver import launch_chromium
from pipeline import Reading, Voice, read_corpus

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect

PATIENCE_MS = 180_000
MARKUP = "<img src=x onerror=alert(1)> & 'co' %41#?"
SOME_SECONDS = re.compile(r"0:(?!00)")
NOTE_PLAYS = """
window.plays = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, from) {
  plays.push({ from, sound: this.buffer.getChannelData(0).slice(48000, 48020).join() });
  start.apply(this, arguments);
};
"""


@pytest.fixture(scope="module")
def microphone(demo, tmp_path_factory):
    """At the rate of Chromium's virtual microphone, so that a take can equal it."""
    samples, _ = soundfile.read(demo / "john" / "test" / "both_01.flac")
    path = tmp_path_factory.mktemp("microphone") / "speech.wav"
    soundfile.write(path, scipy.signal.resample_poly(samples, 441, 160), 44_100)
    return path


@pytest.fixture(scope="module")
def chromium(playwright, microphone):
    expect.set_options(timeout=PATIENCE_MS)
    with launch_chromium(playwright, microphone) as browser:
        yield browser
    expect.set_options(timeout=None)


@pytest.fixture
def visit(chromium, studio):
    """Opens a screen, and afterwards fails on any error, or any request to another address."""
    context, complaints = chromium.new_context(permissions=["microphone"]), []
    context.set_default_timeout(PATIENCE_MS)
    context.add_init_script(NOTE_PLAYS)
    context.on("weberror", lambda error: complaints.append(error.error))
    context.on("dialog", complaints.append)
    context.on("console", lambda line: "Policy" in line.text and complaints.append(line.text))

    def open_(name=None, tab="record", on=studio):
        page, ours = context.new_page(), (on.address, "blob:", "data:")
        page.on("request", lambda one: one.url.startswith(ours) or complaints.append(one.url))
        page.goto(on.address + (f"#/voice/{quote(name)}/{tab}" if name else ""))
        return page

    yield open_
    context.close()
    assert not complaints


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def empty_project(studio, name, language="en-us"):
    studio.call("create_project", project=name, language=language)
    return studio.folder / name


def drop(page, path):
    box, browser = page.locator(".dropzone").bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        event = {"type": step, "x": box["x"] + 20, "y": box["y"] + 20, "data": data}
        browser.send("Input.dispatchDragEvent", event)


def start_take(page):
    button(page, "Record").click()
    expect(page.locator(".record .time")).to_have_text(SOME_SECONDS)


def test_a_demo_voice_plays_and_switches_and_downloads(visit, studio):
    page = visit()
    button(page, "Hear Demo man").click()
    page.wait_for_function("() => [...document.querySelectorAll('audio')].some(a => a.currentTime)")
    button(page, "Try Demo woman").click()
    page.wait_for_function("() => plays.length")
    assert Voice.load(studio.folder / "Demo woman.voice").target_pitch.median_hz > 170

    # In one turn of the page's loop, so that the sentence cannot end in between.
    converted, original = page.evaluate("""() => {
      const wave = document.querySelector(".wave");
      const press = (key) =>
        wave.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
      if (document.querySelector("[aria-label=Pause]")) press(" ");
      for (const key of ["ArrowLeft", "ArrowLeft", "ArrowRight", " ", "s", "s", " "]) press(key);
      return plays.slice(-3, -1);
    }""")
    assert converted["from"] == pytest.approx(2)
    assert original["from"] >= converted["from"]
    assert original["sound"] != converted["sound"]

    with page.expect_response("**/api/preview") as preview:
        page.get_by_role("slider", name="Pitch").fill("4")
    assert preview.value.request.post_data_json["controls"]["pitch_shift_semitones"] == 4
    page.get_by_label("Format").select_option("mp3")
    with page.expect_download() as download:
        button(page, "Download").click()
    kept = studio.folder / "converted" / "Demo woman" / "Demo sentence.mp3"
    assert download.value.suggested_filename == kept.name
    assert download.value.path().read_bytes() == kept.read_bytes()
    page.add_init_script("HTMLAnchorElement.prototype.click = () => (window.cameAgain = true)")
    page.reload()
    expect(page.get_by_text("Kept in the studio's folder")).to_be_visible()
    assert not page.evaluate("window.cameAgain")


def test_a_first_visit_leads_by_keyboard_to_a_take_with_its_prompt(visit, start_studio, microphone):
    with start_studio() as studio:
        (studio.folder / "Ready.voice").unlink()
        page = visit(on=studio)
        expect(page.get_by_role("heading", level=1)).to_contain_text("three minutes")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        page.keyboard.type(MARKUP)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        first = page.locator(".prompt [lang]").inner_text()
        page.keyboard.press("n")
        prompt = page.locator(".prompt [lang]").inner_text()
        page.keyboard.press("Space")
        expect(page.locator(".record .time")).to_have_text(re.compile(r"0:(?!0[01])"))
        page.keyboard.press("Space")
        expect(page.get_by_role("list", name="Recordings")).to_contain_text(prompt)
        expect(page.get_by_text("Sounds still missing")).to_be_visible()
        assert len({first, prompt, page.locator(".prompt [lang]").inner_text()}) == 3

    (take,) = read_corpus(studio.folder / MARKUP, Reading()).utterances
    assert (take.text, take.subtype, take.rate_hz) == (prompt, "PCM_24", 44_100)
    # No gain control, filter or resampling: runs of the file's own samples are in the take.
    # Runs, and not the whole, since a busy machine's virtual microphone skips.
    recorded = np.rint(soundfile.read(take.path)[0] * 2**15).astype(np.int16)
    played = soundfile.read(microphone, dtype="int16")[0].tobytes()
    runs = [run for run in recorded[: len(recorded) // 32 * 32].reshape(-1, 32) if run.std() > 100]
    assert np.mean([run.tobytes() in played for run in runs]) > 0.8


def test_a_closed_tab_loses_no_take(visit, studio):
    folder = empty_project(studio, "Closed")
    start_take(page := visit("Closed"))
    page.close()
    expect(visit("Closed").get_by_role("heading", name="1 recording")).to_be_visible()
    assert read_corpus(folder, Reading()).utterances[0].duration_s > 0.5


def test_the_meter_names_clipping_noise_a_low_level_and_a_dead_microphone(visit):
    advice = visit().evaluate("""async () => {
      const { microphoneMeter } = await import("./parts/meter.js");
      const tone = (peak) => Float32Array.from({ length: 400 }, (_, n) => peak * Math.cos(n));
      return [[1, 0.001], [0.3, 0.03], [0.01, 0.0001], [0, 0], [0.3, 0.001]].map((peaks) => {
        const meter = microphoneMeter();
        for (let k = 0; k < 100; k++) meter.show(tone(peaks[k % 2]));
        return meter.element.querySelector(".advice").textContent;
      });
    }""")
    starts = ["Too loud", "Noisy", "Quiet", "No sound", "The level is good"]
    assert [re.split("[.:]", each)[0] for each in advice] == starts


def test_without_permission_each_screen_says_how_to_give_it(visit):
    page = visit("Ready")
    page.context.clear_permissions()
    page.context.grant_permissions([])
    for tab, name in [("Record", "Record"), ("Convert", "Record"), ("Live", "Go live")]:
        link(page, tab).click()
        expect(link(page, tab)).to_have_attribute("aria-current", "page")
        button(page, name).click()
        expect(page.get_by_role("alert")).to_contain_text("Allow it with the icon")


def test_bad_files_and_too_little_speech_and_then_a_voice(visit, studio, speech, tmp_path):
    folder, page = empty_project(studio, "Files"), visit("Files", "convert")
    link(page, "Record and train").click()
    (tmp_path / "broken.mp3").write_text("not sound")
    page.set_input_files("[type=file]", [tmp_path / "broken.mp3", *speech[:2]])
    expect(page.get_by_role("alert")).to_contain_text("broken.mp3 is damaged")
    expect(page.get_by_text("Too little speech")).to_be_visible()
    assert sorted(file.name for file in folder.glob("[!.]*")) == [each.name for each in speech[:2]]

    panel = page.get_by_role("region", name="Train")
    button(page, "Train the voice").click()
    expect(panel.get_by_role("alert")).to_contain_text("speaker has agreed")
    page.get_by_role("checkbox").check()
    button(page, "Train the voice").click()
    expect(panel.get_by_role("alert")).to_contain_text("a voice needs at least 15 s")

    (dropped := tmp_path / "more").mkdir()
    for file in speech[2:]:
        shutil.copy(file, dropped)
    drop(page, dropped)
    expect(page.get_by_text("Enough for a rough first try")).to_be_visible()
    expect(panel.get_by_role("alert")).to_have_count(0)
    button(page, "Train the voice").click()
    with page.expect_popup() as report:
        link(page, "Read the training report").click()
    expect(report.value.get_by_text("The voice is trained").first).to_be_visible()
    assert report.value.evaluate("origin") == "null"
    link(page, "Hear this voice").click()
    expect(page.get_by_role("region", name="Controls")).to_be_visible()
    assert Voice.load(studio.folder / "Files.voice").origin.target_s > 30
    assert (folder / "more" / speech[-1].name).exists()


def test_training_shows_its_progress_in_any_tab_and_can_be_cancelled(visit, studio, project, demo):
    for number in range(20):  # far more than is trained on before the page has answered
        shutil.copytree(demo / "john" / "train", project / str(number))
    page = visit(project.name, "live")
    studio.call("confirm_consent", project=project.name, given=True)
    studio.call("train", project=project.name, source=None)
    expect(page.locator(".job progress[value]")).to_be_visible()
    button(page, "Cancel").click()
    expect(page.get_by_text("This voice is not trained yet")).to_be_visible()
    assert not project.with_suffix(".voice").exists()


def test_other_languages_bring_their_own_prompts(visit, studio):
    empty_project(studio, "Other")
    page = visit("Other")
    button(page, "Language and prompts").click()
    page.get_by_role("combobox", name="Language").select_option("de")
    button(page, "Save").click()
    expect(page.locator(".prompt")).to_contain_text("nothing more to read in German")
    button(page, "Language and prompts").click()
    page.get_by_label("Your own prompts").fill("\n  <b>Zwölf</b>   Bücher liegen hier.\r\n\n")
    button(page, "Save").click()
    expect(page.locator(".prompt [lang=de]")).to_have_text("<b>Zwölf</b> Bücher liegen hier.")


def test_a_fresh_recording_is_converted_and_an_unreadable_file_is_not(visit, studio):
    page = visit("Ready", "convert")
    start_take(page)
    button(page, "Stop").click()
    expect(page.get_by_role("region", name="Listen")).to_contain_text("take-")
    page.wait_for_function("() => plays.length")
    assert list(studio.folder.glob("to convert/take-*.wav"))

    notes = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"words"}
    page.set_input_files("[type=file]", notes)
    expect(page.get_by_role("alert")).to_contain_text(
        "notes.txt is damaged, cut short or not audio"
    )


def test_live_sound_comes_back_with_its_delay(visit, studio):
    page = visit("Ready", "live")
    button(page, "Go live").click()
    voice_level = page.get_by_role("meter", name="The voice's level")
    expect(voice_level).to_have_attribute("aria-valuenow", re.compile(r"^-[12]?\d$"))
    shown = page.evaluate(
        "['delay', 'delay-parts'].map(id => document.getElementById(id).innerText)"
    )
    total_ms, converter_ms, *others_ms = map(int, re.findall(r"\d+", " ".join(shown)))
    stream = Voice.load(studio.folder / "Ready.voice").stream(44_100)
    assert converter_ms == round(stream.delay_samples / 44.1)
    assert total_ms == pytest.approx(converter_ms + sum(others_ms), abs=2)
    button(page, "Stop").click()
    expect(voice_level).to_have_attribute("aria-valuenow", "-60")


def test_the_relay_keeps_its_lag_and_plays_silence_for_what_is_late(visit):
    """The worklet's own code, on a clock that the test holds."""
    steady, stalled, costly, slow = visit().evaluate("""async () => {
      let Relay;
      const registerProcessor = (_, made) => (Relay = made);
      const AudioWorkletProcessor = class { port = {}; };
      Object.assign(window, { sampleRate: 48000, registerProcessor, AudioWorkletProcessor });
      await import("./audio/relay.js");
      const atOnce = () => 0; // the quanta that it takes to answer so many, sent in quantum k
      const stalling = (k) => (k === 100 ? 40 : 0);
      const costlyCalls = () => 5;
      const tooSlowly = (_, quanta) => 1.5 * quanta;
      return [atOnce, stalling, costlyCalls, tooSlowly].map((answering) => {
        const [relay, answers, lags] = [new Relay(), [], []];
        let [told, k, idleAt] = [null, 0, 0];
        const postMessage = (block) => {
          idleAt = Math.max(idleAt, k) + answering(k, block.length / 128);
          answers.push({ at: idleAt, data: block.slice().buffer });
        };
        const line = { postMessage };
        relay.port.postMessage = (latest) => (told = latest);
        relay.port.onmessage({ ports: [line] });
        while (++k < 2000) {
          const played = new Float32Array(128);
          relay.process([[new Float32Array(128).fill(k)]], [[played]]);
          lags.push(played[127] ? k - played[127] : null);
          while (answers[0]?.at <= k) line.onmessage(answers.shift());
        }
        return { ...told, lags };
      });
    }""")
    assert steady["dropouts"] == 0
    assert steady["lagS"] <= 0.05
    assert set(steady["lags"][30:]) == {round(steady["lagS"] * 48_000 / 128)}
    assert stalled["dropouts"] == 1
    assert set(stalled["lags"][120:138]) == {None}
    assert set(stalled["lags"][200:]) == {round(stalled["lagS"] * 48_000 / 128)}
    assert steady["lagS"] < stalled["lagS"] < steady["lagS"] + 0.05
    assert costly == steady
    assert sum(lag is not None for lag in slow["lags"][1_000:]) > 300  # with gaps, but not mute


def test_a_transcript_and_a_pronunciation_are_mended_in_the_inspector(visit, project, speech):
    text = project / speech[1].name
    right, wrong = text.read_text().strip(), f"{MARKUP} Purple monkeys juggle"
    text.write_text(wrong)
    page = visit(project.name, "inspect")
    expect(page.get_by_text("10 aligned")).to_be_visible()
    page.get_by_role("searchbox").fill("MONKEYS <img")
    expect(page.locator("#matches")).to_have_text("1 of 10 utterances")
    expect(row := page.locator(".utterances li")).to_contain_text(wrong)
    expect(row.locator(".tag")).to_be_visible()
    row.click()

    page.get_by_role("textbox", name="Transcript").fill(right)
    button(page, "Save the transcript").click()
    page.locator(".words .cell", has_text="cherry").click()
    assert text.read_text().strip() == right
    expect(page.get_by_label("Its phones")).to_have_value(re.compile("^tʃ "))
    page.get_by_label("Its phones").fill("ʒ ɛ ɹ i")
    button(page, "Save the pronunciation").click()
    page.locator(".phones .cell", has_text="ʒ").click()
    expect(page.locator(".readout")).to_contain_text("likely")
    assert (project / "lexicon.txt").read_text("utf-8") == "cherry\tʒ ɛ ɹ i\n"


def test_deleting_is_undone_at_once_or_from_the_trash(visit, project, speech):
    page, recording = visit(project.name), project / speech[0].name
    button(page, f"Delete {recording.name}").click()
    expect(page.get_by_role("heading", name="9 recordings")).to_be_visible()
    button(page, "Undo").click()
    expect(page.get_by_role("heading", name="10 recordings")).to_be_visible()

    button(page, "Delete this voice").click()
    expect(page.get_by_role("heading", name="Voices", exact=True)).to_be_visible()
    assert not project.exists()
    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text("It may be in the trash")
    link(page, "Trash").click()
    page.get_by_role("button", name=f"Restore {project.name}").click()
    expect(page.get_by_text("Restored.")).to_be_visible()
    assert recording.read_bytes() == speech[0].read_bytes()


def test_the_trash_is_emptied_only_when_that_is_confirmed(visit, studio, project):
    studio.call("delete_project", project=project.name)
    link(page := visit(), "Trash").click()
    button(page, "Empty the trash").click()
    assert studio.call("list_trash")
    button(page, "Delete for good").click()
    expect(page.get_by_text("Nothing here")).to_be_visible()
    assert not list((studio.folder / ".studio").rglob("*.flac"))


def test_when_the_server_goes_away_the_page_says_so_and_keeps_the_take(visit, start_studio):
    with start_studio() as studio:
        live, page = visit("Ready", "live", on=studio), visit("Ready", on=studio)
        button(live, "Go live").click()
        expect(live.get_by_text("You are live")).to_be_visible()
        start_take(page)
        studio.wait_for_take("Ready", 3 * 44_100)
        studio.process.kill()
    expect(live.get_by_text("The studio has stopped, and live sound with it")).to_be_visible()
    expect(page.locator("#gone")).to_be_visible()
    with page.expect_download() as download:
        link(page, "Download this take").click()
    rescued = soundfile.read(download.value.path())[0]
    saved = soundfile.read(next(studio.folder.glob("Ready/*.wav")))[0]
    assert len(rescued) >= 44_100
    assert saved.any()
    assert np.array_equal(saved, rescued[: len(saved)])
    link(page, "Inspect").click()
    expect(page.get_by_role("main")).to_contain_text("Start it again with hmmvc studio")


def test_no_screen_is_wider_than_a_phone(visit, project):
    shutil.copy(project.with_name("Ready.voice"), project.with_suffix(".voice"))
    page = visit(project.name)
    page.set_viewport_size({"width": 340, "height": 700})
    shown = {"Record": ".list li", "Convert": ".wave", "Live": "#delay", "Inspect": ".strip"}
    for tab, selector in (shown | {"Voices": ".cards"}).items():
        link(page, tab).click()
        expect(page.locator(selector).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), tab
