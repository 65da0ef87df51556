import base64
import json
from dataclasses import replace

import numpy as np
import pytest
import scipy.stats

from pipeline.config import Reading, Settings
from pipeline.corpus.reading import read_corpus
from pipeline.evaluation import evaluate
from pipeline.reports.evaluation import describe_evaluation, evaluation_files
from pipeline.reports.metrics import ANY_TEXT, tabulate
from pipeline.voice import Voice
from tests.reports.browsing import choose, hidden_numbers, lightness, names, press_play, sounding


@pytest.fixture(scope="module")
def held_out(demo):
    corpora = [read_corpus(demo / who / "test", Reading()) for who in ("john", "ljspeech")]
    return [replace(corpus, utterances=corpus.utterances[:3]) for corpus in corpora]


@pytest.fixture(scope="module")
def voice(small_voice):
    return Voice.load(small_voice)


@pytest.fixture(scope="module")
def evaluation(voice, held_out):
    source, target = held_out
    retyped = [
        replace(utterance, name=f"<b>{k}", text=utterance.text.upper())
        for k, utterance in enumerate(reversed(target.utterances))
    ]
    return evaluate(voice, source, replace(target, utterances=tuple(retyped)))


def metrics(evaluation):
    return json.loads(evaluation_files(evaluation)["metrics.json"])


def untranscribed(corpus):
    return replace(corpus, utterances=tuple(replace(u, text=None) for u in corpus.utterances))


def test_conversion_lies_between_the_source_and_plain_resynthesis(evaluation):
    found = metrics(evaluation)
    assert [each["target_name"] for each in found["sentences"]] == ["<b>2", "<b>1", "<b>0"]
    table = found["same_text"] | found["any_text"]
    assert b"Converted speech" in base64.b64decode(evaluation.examples[0].flac["converted"])
    assert table["frechet_db"]["source"]["value"] > table["frechet_db"]["converted"]["value"]
    for key in ("mcd_db", "pitch_error_cents"):
        source, converted, resynthesis = (each["value"] for each in table[key].values())
        assert source > converted > resynthesis > 0
    assert found["verdict"]["grade"] == "good"


def test_figures_agree_between_console_json_and_html(evaluation):
    found = metrics(evaluation)
    for system, estimate in found["same_text"]["mcd_db"].items():
        each = [sentence["measures"][system]["mcd_db"] for sentence in found["sentences"]]
        assert estimate["value"] == pytest.approx(sum(each) / 3)
        assert f" {estimate['value']:.2f}" in describe_evaluation(evaluation)
        assert f">{estimate['value']:.2f} " in evaluation_files(evaluation)["index.html"].decode()


def test_phone_graphs_are_cross_checked_and_a_disagreement_is_told(evaluation):
    checks = [*evaluation.checks["source"], *evaluation.checks["target"]]
    assert [check.model.split(",")[0] for check in checks] == ["phone graph"] * 6
    assert [c.abn for c in checks] == pytest.approx([c.hmmlearn for c in checks], rel=1e-6)
    assert "disagree" not in describe_evaluation(evaluation)
    wrong = {"source": [replace(checks[0], relative_difference=1e-3)]}
    assert "disagree" in describe_evaluation(replace(evaluation, checks=wrong))


def test_equal_names_are_equal_sentences_only_when_declared(voice, held_out):
    source, target = map(untranscribed, held_out)
    found = metrics(evaluate(voice, source, target))
    assert (found["shared_sentences"], found["same_text"]) == (0, {})
    assert found["verdict"]["detail"].startswith("Fréchet")
    assert found["cross_check"]["source"][0]["model"].startswith("loudness HMM")
    assert found["largest_likelihood_difference"] < 1e-6
    declared = evaluate(voice, source, target, Settings(same_names_same_text=True))
    assert len(declared.sentences) == 3


def test_a_voice_used_the_wrong_way_round_is_judged_poor(voice, held_out):
    assert metrics(evaluate(voice, *reversed(held_out)))["verdict"]["grade"] == "poor"


def test_the_worst_sentence_comes_first_and_its_players_play_one_at_a_time(open_page, evaluation):
    page = open_page(evaluation_files(evaluation))
    ranked = sorted(evaluation.sentences, key=lambda each: -each.measures["converted"]["mcd_db"])
    assert names(page) == [each.source_name for each in ranked]
    assert ranked[0].target_name in page.inner_text("figcaption")
    players = choose(page, ranked[-1].source_name).locator("audio")
    for player in players.all()[:3]:
        press_play(player)
    assert sounding(page) == [False, False, True, False]
    seconds = players.evaluate_all("players => players.map(player => player.duration)")
    assert seconds[0] == seconds[1] > 1  # conversion keeps the timing


def test_of_many_sentences_the_worst_are_heard_as_they_were_measured(
    monkeypatch, voice, held_out, evaluation
):
    monkeypatch.setattr("pipeline.evaluation.MOST_EXAMPLES", 1)
    monkeypatch.setattr("pipeline.evaluation.WORST_EXAMPLES", 1)
    monkeypatch.setattr("pipeline.evaluation.check_likelihoods", lambda *_: [])
    (example,) = evaluate(voice, *held_out).examples
    assert example.flac["converted"] == evaluation.examples[0].flac["converted"]


def test_narrow_band_recordings_are_not_held_against_the_voice(evaluation):
    narrow = replace(evaluation, source=replace(evaluation.source, lowest_rate_hz=8000))
    assert "16 kHz" in metrics(narrow)["verdict"]["steps"][0]["action"]
    assert "16 kHz" not in describe_evaluation(evaluation)


@pytest.fixture(scope="module")
def comparison(voice, target_only_voice, held_out):
    voices = {"both": voice, "<i>alone": Voice.load(target_only_voice), "again": voice}
    return evaluate(voices, *held_out)


def test_a_voice_scores_the_same_alone_and_among_others(evaluation, comparison):
    alone, among = metrics(evaluation), metrics(comparison)
    assert among["same_text"]["mcd_db"]["both"] == pytest.approx(
        alone["same_text"]["mcd_db"]["converted"], rel=0.01
    )
    assert list(alone["any_text"]["frechet_db"]) == ["source", "converted", "resynthesis"]
    assert alone["paired"] == {}


def test_paired_differences_are_those_of_a_paired_t_test(comparison):
    found = metrics(comparison)
    ours, theirs = (
        [each["measures"][voice]["mcd_db"] for each in found["sentences"]]
        for voice in ("<i>alone", "both")
    )
    test, paired = (
        scipy.stats.ttest_rel(ours, theirs),
        found["paired"]["mcd_db"]["<i>alone"]["both"],
    )
    assert paired["value"] / paired["standard_error"] == pytest.approx(test.statistic)
    assert paired["beyond_chance"] == (test.pvalue < 0.05)
    assert f"{paired['value']:+.2f} ± {paired['standard_error']:.2f}" in describe_evaluation(
        comparison
    )
    for measure in ("mcd_db", "frechet_db"):
        same = found["paired"][measure]["again"]["both"]
        assert same == {"value": 0, "standard_error": 0, "beyond_chance": False}
    assert found["paired"]["frechet_db"]["<i>alone"]["both"]["standard_error"] > 0


def test_the_jackknife_of_a_mean_is_its_standard_error(comparison):
    values = np.array([1.0, 4.0, 2.0, 8.0])
    left_out = [dict.fromkeys(ANY_TEXT, np.delete(values, k).mean()) for k in range(4)]
    jackknife = dict.fromkeys(comparison.voices, [dict.fromkeys(ANY_TEXT, 0)] * 4)
    paired = tabulate(replace(comparison, jackknife=jackknife | {"both": left_out})).paired
    error = paired["frechet_db"]["both"]["again"].standard_error
    assert error == pytest.approx(scipy.stats.sem(values))


@pytest.mark.parametrize(
    ("gains_db", "headline"),
    [
        ([0.5, 0.52, 0.51], '"again" comes closest'),
        ([0.9, -0.8, 0.2], '"again" and "both" are level'),
    ],
)
def test_a_winner_is_named_only_beyond_chance(comparison, gains_db, headline):
    def changed(sentence, gain_db):
        first = sentence.measures["both"]
        others = {"again": first["mcd_db"] - gain_db, "<i>alone": first["mcd_db"] + 9}
        measures = {voice: first | {"mcd_db": value} for voice, value in others.items()}
        return replace(sentence, measures=sentence.measures | measures)

    sentences = tuple(map(changed, comparison.sentences, gains_db))
    assert metrics(replace(comparison, sentences=sentences))["verdict"]["headline"].startswith(
        headline
    )


def test_several_voices_share_one_table_and_play_side_by_side(open_page, comparison):
    page = open_page(evaluation_files(comparison), 400, "dark")
    assert page.title().startswith("both, <i>alone, again")
    assert "From john/test to ljspeech/test" in page.inner_text("header")
    systems = [text.partition(" ·")[0] for text in page.locator(".players label").all_inner_texts()]
    assert systems[1:5] == ["both", "<i>alone", "again", "Target"]
    distortion = page.locator("#measures tr", has_text="MCD: how far the timbre differs")
    assert "dB" in distortion.inner_text() and distortion.locator(".difference").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    assert hidden_numbers(page) == [] and lightness(page, "#measures") < 0.2
    assert "with seed 0" in page.inner_text("#files")
