"""Aligning a corpus for the inspector, and showing one utterance of it."""

import re
from dataclasses import fields
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec

from pipeline.audio.records import Recording
from pipeline.corpus.discovery import find_audio
from pipeline.corpus.locales import language_code
from pipeline.corpus.records import NO_TIERS, Corpus, Utterance
from pipeline.corpus.textfiles import read_verbatim
from pipeline.errors import InputError
from pipeline.phones.records import Speaker
from pipeline.reports.parts import even_cuts_s
from pipeline.reports.summary import Summary, describe_totals, summarise
from pipeline.reports.viewer import View, silent_views, with_sound
from pipeline.studio.project import LEXICON_NAME, Project
from pipeline.studio.tasks import aligned
from pipeline.studio.tasks.inputs import corpus_path, opened
from pipeline.text.pronouncing import pronounce
from pipeline.text.spelling import lower, split_words
from pipeline.training import load_speaker

_HEADWORD = re.compile(r'[\s"]*([^\s,;|="(]*)')  # of a lexicon's line, without a variant's number


def align(project: Project) -> None:
    fingerprint = project.fingerprint()  # first, so that a change meanwhile shows
    speaker = load_speaker(corpus_path(project), project.reading())
    summary = summarise(speaker)
    overview = {
        "fingerprint": fingerprint,
        "summary": describe_totals(summary.totals)[0],
        "rows": _rows(speaker.corpus, summary),
    }
    entries = {
        aligned.utterance_key(utterance.name): _entry(speaker, index)
        for index, utterance in enumerate(speaker.corpus.utterances)
    }
    aligned.save(project, {aligned.OVERVIEW: overview, **entries})


def view(project: Project, name: str, file: Path, part: int) -> View:
    """One part of an utterance. Until it has been aligned, it is its sound alone."""
    entry = aligned.load(project, aligned.utterance_key(name))
    if entry and entry["changed_ns"] == file.stat().st_mtime_ns:
        recording = Recording(file, **entry["recording"])
    else:
        recording = opened(file)
        entry = {"views": _bare_views(recording), "guessed": []}
    views = entry["views"]
    return with_sound(views[part % len(views)], recording) | {
        "parts": [{"start_s": v["start_s"], "is_faulty": bool(v["faults"])} for v in views],
        "guessed": entry["guessed"],
    }


def mended_lexicon(project: Project, word: str, phones: str) -> str:
    """The project's lexicon with this entry in place of the word's; without phones, with none."""
    if len(tokens := split_words(word)) != 1:
        raise InputError("Give one word, as the transcript spells it.")
    word, path = lower(tokens[0].text), project.lexicon
    lines = read_verbatim(path, project.profile().encoding).split("\n") if path.exists() else []
    lines = [line for line in lines if line and _headword(line) != word]
    if phones.strip():
        lines.append(f"{word}\t{' '.join(phones.split())}")
    if lexicon := "\n".join(lines).strip():
        _check_lexicon(project, lexicon)
    return lexicon


def _headword(line: str) -> str:
    return " ".join(lower(token.text) for token in split_words(_HEADWORD.findall(line)[0]))


def _check_lexicon(project: Project, lexicon: str) -> None:
    with project.folder.scratch() as aside:
        project.write_text(path := aside / LEXICON_NAME, lexicon)
        reading = msgspec.structs.replace(project.reading(), lexicon=str(path))
        try:
            pronounce(Corpus(project.recordings, language_code(reading.language), ()), reading)
        except InputError as error:
            raise InputError(str(error).replace(str(path), LEXICON_NAME)) from error


def _rows(corpus: Corpus, summary: Summary) -> list[dict[str, Any]]:
    """A dropped stretch of a recording has no file of its own."""
    paths = find_audio(corpus.root) if corpus.dropped else {}
    paths |= {each.name: each.path for each in corpus.utterances}
    files = {name: path.relative_to(corpus.root).as_posix() for name, path in paths.items()}
    timed = {each.name for each in corpus.utterances if _is_timed(each)}
    return [
        row._asdict() | {"file": files.get(row.name), "is_timed": row.name in timed}
        for row in summary.rows
    ]


def _entry(speaker: Speaker, index: int) -> dict[str, Any]:
    utterance, words = speaker.corpus.utterances[index], speaker.words[index] or ()
    kept = [field.name for field in fields(Recording) if field.name != "path"]  # folders move
    return {
        "recording": {name: getattr(utterance, name) for name in kept},
        "changed_ns": utterance.path.stat().st_mtime_ns,
        "views": silent_views(speaker, index),
        "guessed": list(dict.fromkeys(word.text for word in words if word.guessed)),
    }


def _bare_views(recording: Recording) -> list[View]:
    return [
        {"start_s": start_s, "duration_s": end_s - start_s, "tiers": [], "faults": []}
        for start_s, end_s in pairwise(even_cuts_s(recording.duration_s))
    ]


def _is_timed(utterance: Utterance) -> bool:
    """Whether its text comes from a TextGrid or subtitles, which a .txt would not override."""
    is_span = utterance.sample_count < utterance.file_sample_count
    is_marked = utterance.given_phones or utterance.given_words or utterance.roles != NO_TIERS
    return is_span or bool(is_marked)
