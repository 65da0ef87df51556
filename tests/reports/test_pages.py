import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from pipeline.corpus.records import Dropped
from pipeline.reports.alignment import alignment_files
from pipeline.reports.excerpts import spectrogram_jpeg
from pipeline.reports.training import TrainingReport

NOTE_PLAYS = """
window.plays = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, from, length) {
  plays.push([from, length, this.buffer.duration]);
  start.call(this, when, from, length);
};
"""


def test_columns_sort_by_number_and_by_name(open_page, untidy):
    page = open_page(alignment_files(untidy))
    section = page.locator("#utterances")

    def after_click(heading):
        section.get_by_role("button", name=heading).click()
        return section.locator("tbody td:first-child").all_text_contents()

    assert after_click("Seconds")[-4:] == ["one/wrong", "silent", "so-so", "fine"]
    assert after_click("Seconds")[:2] == ["fine", "so-so"]
    assert section.locator("[aria-sort=descending]").text_content() == "Seconds"
    assert after_click("Badness")[:3] == ["fine", "so-so", "one/wrong"]  # blanks stay last
    assert after_click("Name")[:3] == ["fine", "hiss", "no text"]


def test_a_click_plays_just_that_phone_or_word(open_page, build, untidy):
    page = open_page(TrainingReport(build.training(untidy, untidy)).files(), NOTE_PLAYS)
    assert page.locator("main > :first-child").get_attribute("id") == "verdict"
    worst = page.locator("figcaption b").all_text_contents()[:3]
    assert worst == ["rushed", "one/wrong", "hiss"]
    figure = page.locator("figure", has_text="one/wrong").first
    assert figure.locator(".poor.excluded").all_text_contents() == ["m", "i"]
    clicks = {
        figure.locator(".phones").get_by_text("s", exact=True).first: [0.195, 0.1, 2],
        figure.locator(".words").get_by_text("me").last: [1.495, 0.3, 2],
        figure.get_by_text("Play"): [0, 2, 2],
    }
    for count, (button, played) in enumerate(clicks.items(), 1):
        button.click()
        page.wait_for_function("count => plays.length === count", arg=count)
        assert page.evaluate("plays.at(-1)") == pytest.approx(played, abs=1e-3)

    picture = figure.locator("img").bounding_box()
    word = figure.locator(".words").get_by_text("me").last.bounding_box()
    assert (word["x"] - picture["x"]) / picture["width"] == pytest.approx(1.495 / 2, abs=0.002)


def test_markup_in_names_and_transcripts_stays_text(open_page, build):
    name, words = '<img src=x> "a"', ("<script>alert(1)</script>", "'\"><b>{{7*7}}&amp;")
    result = build.aligned(build.recording(f"{name}.wav"), 2, 0, words, vowel='"><i>')
    speaker = build.speaker([result], dropped=(Dropped("<hr>", 0, "<hr>"),))
    page = open_page(TrainingReport(build.training(speaker, speaker)).files())
    assert page.locator("main script, main hr, img[src=x], .tier i").count() == 0
    assert page.locator("figcaption b").first.text_content() == name
    assert page.locator(".words button").all_text_contents()[:2] == list(words)
    assert name in page.locator("#verdict").text_content()


def test_units_show_where_there_are_no_transcripts(open_page, build):
    recording = build.recording("a.wav")
    speaker = build.speaker([build.untranscribed(recording)])
    units = (build.aligned(recording, vowel="u7")[3],)
    page = open_page(TrainingReport(build.training(speaker, speaker, units=(units, units))).files())
    assert (
        page.locator("#matching li", has_text="u7").locator(".bar").all_inner_texts() == ["2"] * 2
    )
    assert page.locator(".tier.units").get_by_text("u7").count() == 4
    assert page.locator("#coverage, .tier.phones").count() == 0


def test_a_page_stops_growing_with_the_corpus_and_says_so(build):
    recording = build.recording("a.wav")

    def page(count):
        copies = (replace(recording, name=f"{k:04}") for k in range(count))
        results = [build.aligned(u, 2, 0, (f"w{u.name}", "me")) for u in copies]
        return alignment_files(build.speaker(results))["index.html"]

    smaller, larger = page(400), page(1600)
    assert len(larger) < len(smaller) + 200
    for note in (b"300 worst of 1,600", b"100 longest of 1,600", b"100 commonest of 1,600"):
        assert note in larger


def test_a_long_file_is_shown_by_its_worst_seconds(open_page, build):
    speaker = build.speaker([build.aligned(build.recording("a.wav", 600), 2, wrong_second=400)])
    files = alignment_files(speaker)
    assert len(files["index.html"]) < 1_500_000
    figure = open_page(files).locator("figure").first
    assert figure.locator(".ruler span").first.text_content() == "396.00 s"
    assert figure.locator(".excluded").count() == 2


def test_a_spectrogram_is_dark_at_the_time_and_frequency_of_a_tone():
    times_s = np.arange(16_000) / 16_000
    samples = np.sin(2 * np.pi * 2000 * times_s) * np.exp(-(((times_s - 0.7) / 0.02) ** 2))
    darkness = 255.0 - np.asarray(Image.open(io.BytesIO(spectrogram_jpeg(samples))))
    centre = (np.indices(darkness.shape) + 0.5) * darkness / darkness.sum()
    assert centre.sum(axis=(1, 2)) / darkness.shape == pytest.approx([0.75, 0.7], abs=0.005)
