"""The alignment and training pages, opened from disk in Chromium."""

import io
import json
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import av
import numpy as np
import pytest
import soundfile

from pipeline import Reading, Settings, __version__, load_speaker
from pipeline.audio.files import cut
from pipeline.corpus.reading import open_utterance
from pipeline.corpus.records import SURPLUS, Dropped
from pipeline.reports.alignment import alignment_files
from pipeline.reports.training import TrainingReport
from pipeline.survey import Survey
from tests.reports.browsing import (
    choose,
    hidden_numbers,
    labels,
    lightness,
    names,
    play_whole,
    played,
    press_play,
    row,
    search,
    settled,
    sounding,
)


def linked_file(link):
    return Path(url2pathname(urlparse(link.evaluate("link => link.href")).path))


def test_every_utterance_can_be_found_seen_and_heard(open_page, untidy):
    page = open_page(alignment_files(untidy))
    assert names(page) == ["silent", "rushed", "one/wrong", "hiss", "so-so", "fine", "no text"]
    for utterance in untidy.corpus.utterances:
        assert choose(page, utterance.name).locator("canvas").is_visible()
        assert play_whole(page) == [0, utterance.duration_s, utterance.duration_s]
    assert search(page, "SO-S") == ["so-so"]
    assert labels(page, "words") == ["see", "me"] * 3
    assert search(page, "me, see") == ["one/wrong", "so-so", "fine"]
    assert search(page, "zebra") == []
    search(page, "")
    page.get_by_label("Show").select_option("flagged")
    assert names(page) == ["one/wrong", "hiss"]


def test_arrows_move_through_the_table_and_enter_plays(open_page, untidy):
    page = open_page(alignment_files(untidy))
    choose(page, "hiss")
    page.keyboard.press("ArrowDown")
    assert settled(page).locator("figcaption b").inner_text() == "so-so"
    assert played(page, lambda: page.keyboard.press("Enter")) == [0, 3, 3]


def test_columns_sort_by_number_and_by_name(open_page, untidy):
    page = open_page(alignment_files(untidy))

    def after_click(heading):
        page.locator("#listen thead").get_by_role("button", name=heading).click()
        return names(page)

    assert after_click("Seconds")[-4:] == ["one/wrong", "silent", "so-so", "fine"]
    assert after_click("Seconds")[:2] == ["fine", "so-so"]
    assert page.locator("[aria-sort=descending]").text_content() == "Seconds"
    assert after_click("Badness")[:3] == ["fine", "so-so", "one/wrong"]  # blanks stay last
    assert after_click("Name")[:3] == ["fine", "hiss", "no text"]


def test_the_verdict_and_the_table_lead_to_the_textgrid_and_the_audio(open_page, build, untidy):
    other = build.speaker([build.aligned(build.recording("b/one/wrong.wav", 5, "one/wrong"))])
    page = open_page(TrainingReport(build.training(other, untidy)).files())
    search(page, "fine")
    page.locator("#verdict").get_by_role("link", name="one/wrong").click()
    caption = settled(page).locator("figcaption")
    assert "target: one/wrong.wav" in caption.inner_text()
    for place in (caption, row(page, "one/wrong")):
        grid = linked_file(place.get_by_role("link", name="TextGrid"))
        assert grid.parts[-3:] == ("target", "one", "wrong.TextGrid") and grid.is_file()
    with page.expect_download() as download:
        caption.get_by_role("link", name="Audio").click()
    assert soundfile.info(io.BytesIO(download.value.path().read_bytes())).duration == 2
    assert choose(page, "rushed").get_by_role("link", name="TextGrid").count() == 0


def test_a_fault_is_heard_whole_with_its_suspect_and_a_lexicon_line(open_page, build):
    result = build.aligned(build.recording("a.wav", 8), 2, 3, words=("see", "Engagement"))
    page = open_page(alignment_files(build.speaker([result])))
    assert 'a ("Engagement")' in page.locator("#verdict").inner_text()
    doubt = page.locator(".doubts li")
    assert doubt.locator("code").inner_text() == "Engagement m i"
    assert played(page, doubt.get_by_role("button").click) == pytest.approx([3.495, 0.3, 8])


def test_a_word_read_by_the_wrong_rules_is_named_in_real_speech(open_page, shared):
    speaker = load_speaker(shared / "corpora/de/kerstin/train", Reading("de"))
    page = open_page(alignment_files(speaker))
    assert page.title().startswith("kerstin/train")
    assert search(page, "0091") == ["verified/de_rhasspy-0091"]
    assert page.locator(".doubts code").inner_text().startswith("Engagement ɛ")
    assert search(page, "0030") == ["verified/de_rhasspy-0030"]
    assert play_whole(page)[1] > 2 and len(labels(page, "phones")) > 20


def test_a_file_that_is_partly_kept_out_is_not_called_fine(open_page, build):
    *rest, scores = build.aligned(build.recording("a.wav", 2), 0.9, wrong_second=1)
    page = open_page(alignment_files(build.speaker([(*rest, replace(scores, flags=()))])))
    for place in (row(page, "a"), page.locator("#chosen")):
        assert place.locator(".tag.fair").text_content() == "partly used"
        assert "wrong words; 0.3 s kept out of training" in place.text_content()


def test_dropped_files_say_why_and_leave_no_other_picture_showing(open_page, build):
    dropped = Dropped("cut", 0, "is cut short"), Dropped("extra", 9, SURPLUS)
    speaker = build.speaker([build.aligned(build.recording("a.wav"))], dropped=dropped)
    page = open_page(alignment_files(speaker))
    assert page.locator("#listen tbody .tag").all_inner_texts() == [
        "dropped",
        "aligned",
        "not needed",
    ]
    page.locator("#verdict").get_by_role("link", name="cut").click()
    assert "is cut short" in settled(page).locator(".account").text_content()
    assert not page.locator("canvas").is_visible()
    assert choose(page, "a").locator("canvas").is_visible()


@pytest.mark.parametrize(("seconds", "grade"), [(20, "poor"), (160, "good")])
def test_a_good_and_a_poor_verdict_and_outlook(open_page, build, seconds, grade):
    speaker = build.speaker([build.aligned(build.recording("a.wav", seconds))])
    page = open_page(TrainingReport(build.training(speaker, speaker)).files())
    assert page.locator(f"main > #verdict.{grade}:first-child").is_visible()
    assert ("Record more" in page.locator("#verdict").inner_text()) == (grade == "poor")
    assert page.locator(".factors .fair", has_text="20.0 s").count() == (grade == "poor")
    assert ("Expect natural speech" in page.inner_text("#voice")) == (grade == "good")


def test_the_worst_step_comes_first_and_words_are_quoted(open_page, build):
    source = build.speaker([build.aligned(build.recording("a.wav", 160), words=("1", "me"))])
    target = build.speaker([build.aligned(build.recording("b.wav", 160), 2, wrong_second=9)])
    training = build.training(source, target)
    training.surveys["target"] = Survey(15.0, 28.0, ())
    page = open_page(TrainingReport(training).files())
    noise, fault, guess, _ = page.locator("#verdict li").all_inner_texts()
    assert "noisy" in noise and "Listen to 1 target" in fault and '"1" as /s i/' in guess
    assert "15 dB under the speech" in page.locator(".factors .fair").inner_text()


def test_training_plays_examples_one_at_a_time_and_gives_the_command(open_page, build, untidy):
    report = TrainingReport(build.training(None, untidy), "it's her.voice")
    page = open_page(report.files())
    assert page.locator("h1").inner_text() == "it's her.voice" and "corpus" in page.inner_text(
        "header"
    )
    assert page.inner_text("#command").startswith("hmmvc convert 'it'\"'\"'s her.voice' ")
    converted = page.locator("#voice label", has_text="Converted").locator("audio")
    for player in converted.all():
        press_play(player)
    assert sounding(page) == [False] * 4 + [True]
    play_whole(page)
    assert not any(sounding(page))


def test_units_show_where_there_are_no_transcripts(open_page, build):
    recording = build.recording("a.wav")
    speaker = build.speaker([build.untranscribed(recording)])
    units = (build.aligned(recording, vowel="u7")[3],)
    page = open_page(TrainingReport(build.training(speaker, speaker, units=(units, units))).files())
    assert (
        page.locator("#matching li", has_text="u7").locator(".bar").all_inner_texts() == ["2"] * 2
    )
    assert labels(page, "units") == ["s", "u7", "m", "u7"]
    unit = page.locator(".units .cell", has_text="u7").first
    assert played(page, unit.click) == pytest.approx([0.295, 0.2, 1])
    assert page.locator("#coverage, .tier.phones").count() == 0


def test_a_narrow_dark_window_shows_everything(open_page, build, untidy):
    page = open_page(TrainingReport(build.training(untidy, untidy)).files(), 400, "dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    assert page.locator("td.number").count() > 50 and hidden_numbers(page) == []
    for dark in ("body", "#verdict", ".strip", "input"):
        assert lightness(page, dark) < 0.2 and lightness(page, dark, "color") > 0.8
    assert "under 1% likely" in page.inner_text(".legend")
    page.emulate_media(color_scheme="light")
    assert lightness(page, "#verdict") == 1


def test_markup_in_names_and_transcripts_stays_text(open_page, build):
    name, words = '<img src=x> "a" #?%', ("</script><script>alert(1)", "'\"><b>{{7*7}}&amp;")
    result = build.aligned(build.recording(f"{name}.wav"), 2, 0, words, vowel='"><i>')
    speaker = build.speaker([result], dropped=(Dropped("<hr>", 0, "<hr>"),))
    page = open_page(TrainingReport(build.training(speaker, speaker), "<hr>").files())
    assert page.locator("main script, hr, img, i").count() == 0
    assert page.locator("figcaption b").text_content() == name
    assert labels(page, "words") == list(words)
    assert name in page.locator("#verdict").text_content()
    assert linked_file(page.locator("figcaption a").first).is_file()


def test_the_last_of_many_utterances_is_reached_from_a_small_page(open_page, build):
    recording = build.recording("a.wav")
    copies = (replace(recording, name=f"{k:04}") for k in range(1200))
    results = [build.aligned(each, words=(f"w{each.name}", "me")) for each in copies]
    files = alignment_files(build.speaker(results))
    assert len(files["index.html"]) < 1_000_000
    page = open_page(files)
    assert len(names(page)) < 300 and "100 commonest of 1,200" in page.inner_text("#guesses")
    assert search(page, "w0777") == ["0777"] and labels(page, "words") == ["w0777", "me"]
    search(page, "")
    row(page, "0000").press("End")
    assert labels(settled(page), "words") == ["w1199", "me"]
    assert play_whole(page) == [0, 1, 1]


def test_a_long_file_opens_at_its_fault_and_any_word_in_it_is_found(open_page, build):
    utterance, *rest, alignment, scores = build.aligned(build.recording("a.wav", 600), 2, 400)
    words = (*alignment.words[:250], "zebra", *alignment.words[251:])
    result = (
        replace(utterance, text=" ".join(words)),
        *rest,
        replace(alignment, words=words),
        scores,
    )
    files = alignment_files(build.speaker([result]))
    assert max(map(len, (files["index.html"], files["listen/0003.js"]))) < 2_000_000
    page = open_page(files)

    def is_in_sight(cell):
        return 0 < page.locator(cell).first.bounding_box()["x"] < 1200

    assert is_in_sight(".cell.excluded") and "400.0 s" in page.locator(".ruler").inner_text()
    search(page, "zebra me")
    assert is_in_sight(".words .cell:has-text('zebra')")
    page.get_by_role("button", name="Later").click()
    assert "zebra" not in labels(settled(page), "words")
    assert 10 <= play_whole(page)[2] <= 30


def test_a_sentence_of_a_file_that_no_browser_plays_is_heard(open_page, build, tmp_path):
    samples = np.sin(np.arange(96_000) * 0.1, dtype="f") * (np.arange(96_000) > 48_000)
    with av.open(tmp_path / "a.wv", "w") as file:
        stream = file.add_stream("wavpack", 32_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None] / 2, "fltp", "mono")
        frame.sample_rate = 32_000
        file.mux([*stream.encode(frame), *stream.encode(None)])
    sentence = cut(open_utterance(tmp_path / "a.wv", "a"), 2, 3)
    page = open_page(alignment_files(build.speaker([build.aligned(sentence)])))
    assert "2.00 to 3.00 s" in page.inner_text(".clock")
    assert play_whole(page) == [0, 1, 1]


def test_the_page_alone_plays_the_worst_and_says_where_the_rest_is(open_page, build):
    results = [build.aligned(build.recording(f"{k}.wav", 15), badness=k / 10) for k in range(2)]
    files = alignment_files(build.speaker(results))
    shutil.rmtree(build.root)
    page = open_page({"index.html": files["index.html"]})
    assert play_whole(page) == [0, 15, 15]
    assert "whole folder" in choose(page, "0").get_by_role("alert").inner_text()
    assert not page.locator("canvas").is_visible()


def test_results_record_what_made_them_but_no_folder(open_page, build, untidy, tmp_path):
    settings = Settings(target=Reading(lexicon=str(tmp_path / "my.dict")), seed=7, clusters=99)
    files = TrainingReport(build.training(untidy, untidy), settings=settings).files()
    made = json.loads(files["summary.json"])
    assert (made["version"], made["seed"], made["settings"]["clusters"]) == (__version__, 7, 99)
    assert not any(tmp_path.name.encode() in content for content in files.values())
    shown = open_page(files).locator(".settings").text_content()
    assert f"{__version__}, with seed 7" in shown and "clusters99" in shown and "my.dict" in shown
