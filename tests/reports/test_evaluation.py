import json
from dataclasses import replace

import pytest

from pipeline.config import Reading, Settings
from pipeline.corpus.reading import read_corpus
from pipeline.evaluation import evaluate
from pipeline.reports.evaluation import describe_evaluation, evaluation_files
from pipeline.voice import Voice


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
    assert b"Converted speech" in evaluation.examples[0].flac["converted"]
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


def test_every_player_plays(open_page, evaluation):
    page = open_page(evaluation_files(evaluation))
    page.locator("h1").click()  # browsers play only after a gesture
    seconds = page.locator("audio").evaluate_all(
        "players => Promise.all(players.map(player => player.play().then(() => player.duration)))"
    )
    assert len(seconds) == 12
    assert min(seconds) > 1
    assert seconds[0::4] == seconds[1::4]  # conversion keeps the timing
    assert page.locator("#sentences").get_by_text("<b>0").count() == 1


def test_narrow_band_recordings_are_not_held_against_the_voice(evaluation):
    narrow = replace(evaluation, source=replace(evaluation.source, lowest_rate_hz=8000))
    assert "16 kHz" in metrics(narrow)["verdict"]["steps"][0]["action"]
    assert "16 kHz" not in describe_evaluation(evaluation)
