import csv
import html
import io
import json
import re

import pytest

from pipeline.reports.alignment import alignment_files, alignment_names, describe_alignment
from pipeline.reports.training import TrainingReport


def table(files, name):
    return list(csv.DictReader(io.StringIO(files[name].decode("utf-8-sig"))))


def test_every_file_has_a_row_and_the_worst_come_first(untidy):
    rows = table(alignment_files(untidy), "utterances.csv")
    assert [tuple(row.values())[:3] for row in rows] == [
        ("silent", "dropped", "is digital silence"),
        ("rushed", "unaligned", "long"),
        ("one/wrong", "aligned", "wrong words"),
        ("hiss", "untranscribed", "noisy"),
        ("so-so", "aligned", ""),
        ("fine", "aligned", ""),
        ("no text", "untranscribed", ""),
    ]


@pytest.mark.parametrize("who", ["", "source", "target"])
def test_totals_agree_between_console_csv_json_and_html(build, untidy, who):
    if who:
        other = build.speaker([build.aligned(build.recording("other.wav"))])
        training = build.training(*((untidy, other) if who == "source" else (other, untidy)))
        files, console, folder = (
            TrainingReport(training).files(),
            TrainingReport(training).text(),
            f"{who}/",
        )
        totals = json.loads(files["summary.json"])[who]["totals"]
    else:
        files, console, folder = alignment_files(untidy), describe_alignment(untidy), ""
        totals = json.loads(files["summary.json"])["totals"]

    rows = table(files, f"{folder}utterances.csv")
    statuses = [row["status"] for row in rows]
    seconds = {row["name"]: float(row["duration_s"]) for row in rows}
    stretches = table(files, f"{folder}excluded.csv")
    assert totals == pytest.approx(
        {
            "utterances": len(rows),
            **{s: statuses.count(s) for s in ("aligned", "unaligned", "untranscribed", "dropped")},
            "flagged": sum(bool(row["problems"]) for row in rows if row["status"] != "dropped"),
            "words": len(table(files, f"{folder}words.csv")),
            "phones": len(table(files, f"{folder}phones.csv")),
            "found_s": sum(seconds.values()),
            "usable_s": sum(seconds.values()) - seconds["silent"],
            "dropped_s": seconds["silent"],
            "excluded_s": sum(float(s["end_s"]) - float(s["start_s"]) for s in stretches),
            "texts_without_audio": 1,
        }
    )
    for line in (
        "{utterances} utterances: {aligned} aligned, {unaligned} unaligned, "
        "{untranscribed} untranscribed, {dropped} dropped; {flagged} flagged",
        "{found_s} s found: {usable_s} s usable, {dropped_s} s dropped",
        "{words} words, {phones} phones; {excluded_s} s kept out of training",
    ):
        assert line.format_map(totals) in console
        assert line.format_map(totals) in files["index.html"].decode()
    assert (totals["words"], totals["phones"], totals["found_s"]) == (34, 68, 22.5)


def test_a_word_sums_up_its_phones(untidy):
    files = alignment_files(untidy)
    see, _, _, me = (row for row in table(files, "words.csv") if row["name"] == "one/wrong")
    assert (see["start_s"], see["end_s"], see["phones"]) == ("0.195", "0.495", "s i")
    assert float(see["fit"]) == (10 * -1 + 20 * -4) / 30
    assert (me["largest_duration_z"], me["phones_at_minimum_length"]) == ("-3.5", "2")
    assert (see["excluded"], me["excluded"]) == ("", "wrong words")
    assert [list(row.values()) for row in table(files, "excluded.csv")] == [
        ["one/wrong", "1.495", "1.795", "me", "wrong words"]
    ]


@pytest.mark.parametrize("text", ["=SUM(A1)", "+1", "-1", "@x"])
def test_text_is_never_a_formula(build, text):
    recording = build.recording(f"{text}.wav")
    files = alignment_files(build.speaker([build.aligned(recording, 2, 0, ('a,"b"', text))]))
    assert table(files, "utterances.csv")[0]["name"] == f"'{text}"
    assert [row["word"] for row in table(files, "words.csv")] == ['a,"b"', f"'{text}"]
    assert table(files, "excluded.csv")[0]["words"] == f"'{text}"
    assert table(files, "phones.csv")[0]["fit"] == "-1.0"


def test_output_is_repeatable_holds_no_absolute_path_and_is_announced(untidy, tmp_path):
    files = alignment_files(untidy)
    assert files == alignment_files(untidy)
    assert not any(tmp_path.name.encode() in content for content in files.values())
    assert set(alignment_names(untidy.corpus)) == {*files, "rushed.TextGrid"}


def test_links_lead_to_files_of_the_report(build, untidy):
    for files in (alignment_files(untidy), TrainingReport(build.training(untidy, untidy)).files()):
        page = files["index.html"].decode()
        links = {html.unescape(link) for link in re.findall(r'<a href="(.*?)"', page)}
        anchors = {f"#{name}" for name in re.findall(r' id="(.*?)"', page)}
        assert "summary.json" in links
        assert links <= anchors | set(files)
