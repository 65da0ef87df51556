"""The spectrogram viewer, in Chromium, and the parts that it is given."""

import base64
import io
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import soundfile

from pipeline.corpus.reading import open_utterance
from pipeline.reports.alignment import alignment_files
from pipeline.reports.parts import LONGEST_S, USUAL_S
from pipeline.reports.viewer import silent_views, utterance_view
from tests.reports.browsing import choose, play_whole, played, tab_stops

CENTRE_OF_INK = """canvas => {
  const {width, height} = canvas;
  const copy = new OffscreenCanvas(width, height).getContext("2d");
  copy.drawImage(canvas, 0, 0);
  const {data} = copy.getImageData(0, 0, width, height);
  let [x, y, ink] = [0, 0, 0];
  for (let k = 0; k < width * height; k++) {
    ink += data[4 * k + 3];
    x += data[4 * k + 3] * (k % width + 0.5);
    y += data[4 * k + 3] * (Math.floor(k / width) + 0.5);
  }
  const [picture, track] = [canvas, canvas.parentElement].map(each => each.getBoundingClientRect());
  const left = picture.left + picture.width * x / ink / width;
  return [(left - track.left) / track.width, 1 - y / ink / height];
}"""


@pytest.fixture
def page(open_page, untidy):
    page = open_page(alignment_files(untidy))
    choose(page, "one/wrong")
    return page


def test_a_tone_is_drawn_at_its_time_and_frequency_at_any_zoom(open_page, build):
    path, times_s = build.recording("a.wav").path, np.arange(48_000) / 48_000
    tone = np.sin(2 * np.pi * 2000 * times_s) * np.exp(-(((times_s - 0.55) / 0.02) ** 2))
    soundfile.write(path, 0.5 * tone, 48_000)
    page = open_page(alignment_files(build.speaker([build.aligned(open_utterance(path, "a"))])))
    widths = []
    for button in ("Zoom in", "Zoom in", "Fit"):
        page.get_by_role("button", name=button, exact=True).last.click()
        share_s, share_hz = page.locator("canvas").evaluate(CENTRE_OF_INK)
        assert (share_s, 8000 * share_hz) == (
            pytest.approx(0.55, abs=0.002),
            pytest.approx(2000, abs=40),
        )
        widths.append(page.locator(".track").bounding_box()["width"])
    assert widths[2] < widths[0] < widths[1]


def test_a_click_plays_just_that_phone_or_word_and_shows_its_scores(page):
    phone = page.locator(".phones .cell", has_text="s").first
    word = page.locator(".words .cell", has_text="me").last
    assert played(page, phone.click) == pytest.approx([0.195, 0.1, 2], abs=1e-3)
    page.mouse.move(0, 0)
    readout = page.locator(".readout").inner_text()
    assert "100 ms from 0.195 s · 90% likely (45 to 91%) · fit -1.0" in readout
    assert played(page, word.click) == pytest.approx([1.495, 0.3, 2], abs=1e-3)
    assert page.locator(".unlikely.excluded").all_text_contents() == ["m", "i"]
    picture, box = page.locator("canvas").bounding_box(), word.bounding_box()
    assert (box["x"] - picture["x"]) / picture["width"] == pytest.approx(1.495 / 2, abs=0.002)


def test_the_playhead_moves_until_it_is_stopped(page):
    choose(page, "fine")
    playhead = page.locator(".playhead")
    assert not playhead.is_visible()
    assert play_whole(page) == [0, 12, 12]
    page.wait_for_function("() => document.querySelector('.playhead').offsetLeft > 20")
    page.evaluate("() => { AudioBufferSourceNode.prototype.stop = () => (window.stopped = true) }")
    page.get_by_role("button", name="Stop").click()
    assert page.evaluate("window.stopped") and not playhead.is_visible()


def test_short_phones_labels_all_show_and_none_overprints(open_page, build):
    utterance, features, words, alignment, scores = build.aligned(build.recording("a.wav", 3))
    times_s = np.array([0, *(1 + 0.03 * np.arange(17)), 3])
    phones = tuple(phone and "aɪ" for phone in alignment.phones)
    crowded = replace(alignment, times_s=times_s, phones=phones)
    speaker = build.speaker([(utterance, features, words, crowded, scores)])
    spans = open_page(alignment_files(speaker), width=400).locator(".phones span:visible")
    boxes = [span.bounding_box() for span in spans.all() if span.text_content()]
    assert len(boxes) == 12
    for a, b in combinations(boxes, 2):
        assert a["x"] + a["width"] <= b["x"] + 0.5 or abs(a["y"] - b["y"]) >= a["height"]


def test_the_strip_is_one_tab_stop_with_arrows_within_it(page):
    choose(page, "fine")
    stops = tab_stops(page)
    assert (stops.count("listbox"), stops.count("tr"), stops.count("option")) == (1, 1, 0)
    assert len(stops) < 25

    def after(*keys):
        for key in keys:
            page.locator(".strip").press(key)
        return page.locator(".readout").inner_text()

    assert after("ArrowRight", "ArrowRight", "ArrowRight").startswith("i 200 ms from 0.295 s · 90%")
    assert after("ArrowDown").startswith("see 300 ms")
    assert played(page, lambda: after("ArrowRight", "Enter"))[:2] == pytest.approx([0.495, 0.3])
    assert after("End", "ArrowLeft").startswith("me 300 ms from 11.495 s")
    assert page.locator(".cell[aria-selected]").bounding_box()["x"] < 1200


@pytest.mark.parametrize("fault_s", [(0, 0), (22, 38), (5, 55), (20, 150)])
def test_parts_tile_a_long_utterance_and_cut_no_word_or_fault_that_fits(build, fault_s):
    *rest, alignment, scores = build.aligned(build.recording("a.wav", 200))
    is_wrong = [fault_s[0] <= start_s < fault_s[1] for start_s in alignment.times_s[:-1]]
    scores = replace(scores, excluded=tuple("wrong" if each else "" for each in is_wrong))
    speaker = build.speaker([(*rest, alignment, scores)])
    views = silent_views(speaker, 0)
    ends_s = [view["start_s"] + view["duration_s"] for view in views]
    assert [view["start_s"] for view in views] + [200] == pytest.approx([0, *ends_s], abs=1e-3)
    assert all(v["duration_s"] <= (LONGEST_S if v["faults"] else USUAL_S) for v in views)
    assert utterance_view(speaker, 0, 1)["parts"] == [view["start_s"] for view in views]
    if fault_s[1] - fault_s[0] < LONGEST_S:
        assert sum(bool(view["faults"]) for view in views) == any(is_wrong)
        words = [word for view in views for word in view["tiers"][1]["labels"] if word]
        assert words == ["see", "me"] * 200


@pytest.mark.parametrize(("suffix", "tolerance"), [("flac", 0), ("wav", 1e-3)])
def test_the_sound_is_the_recordings_without_its_tags(build, suffix, tolerance):
    path = build.recording(f"a.{suffix}").path
    samples = np.random.default_rng(0).uniform(-0.8, 0.8, 16_001)
    with soundfile.SoundFile(path, "w", 16_000, 1) as file:
        file.artist = "a private name"
        file.write(samples)
    speaker = build.speaker([build.untranscribed(open_utterance(path, "a"))])
    flac = base64.b64decode(utterance_view(speaker, 0)["flac"])
    assert b"private" in path.read_bytes() and b"private" not in flac
    heard = soundfile.read(io.BytesIO(flac))[0]
    assert heard[:16_000] == pytest.approx(soundfile.read(path)[0][:16_000], abs=tolerance)
