"""Checking a speaker's recordings, and training on them."""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from pipeline import checking, espeak
from pipeline.audio.files import is_recording, read_samples
from pipeline.config import Reading, Settings
from pipeline.corpus.discovery import name_audio
from pipeline.corpus.locales import language_code
from pipeline.corpus.reading import read_corpus
from pipeline.corpus.records import BLAMELESS, Utterance
from pipeline.errors import InputError
from pipeline.features.extraction import extract_features
from pipeline.live import warm
from pipeline.making import make_voice
from pipeline.phones.recording import recording_flags
from pipeline.reports import advice
from pipeline.studio import demo
from pipeline.studio.project import Project
from pipeline.studio.tasks.inputs import corpus_path
from pipeline.studio.tasks.prompts import next_prompts
from pipeline.text.coverage import count_phones
from pipeline.training import run_training

LISTED = 100  # of the newest recordings; the inspector has all
SHOWN_CHARACTERS = 200
REHEARSED = 8  # of a demo voice's recordings: about the least that can be trained on
_MISFIT = "does not fit its transcript"


def languages() -> list[str]:
    return espeak.languages()


def check(project: Project) -> dict[str, Any]:
    """How much there is, what is wrong with it, and what to read next."""
    profile, path = project.profile(), corpus_path(project)
    files = sorted(map(Path, project.files().values()), key=lambda file: -file.stat().st_mtime)
    audio = list(filter(is_recording, files))
    newest = dict(list(name_audio(path, audio).items())[:LISTED]) if audio else {}
    checkup, failure = None, None
    try:
        checkup = checking.check(path, project.reading()) if audio else None
    except InputError as error:  # the recordings are still listed, so that they can be deleted
        failure = project.folder.shortened(str(error))
    read = [each.text or "" for each in checkup.corpus.utterances] if checkup else []
    counts = count_phones(checkup.words) if checkup else Counter()
    return {
        "scant_s": advice.SCANT_S,
        "enough_s": advice.ENOUGH_S,
        "count": len(audio),
        "recordings": _rows(project, newest, checkup),
        "findings": checkup and _findings(checkup),
        "failure": failure,
        "prompts": next_prompts(profile.prompts, language_code(profile.language), read, counts),
    }


def train(project: Project, source: Project | None, voice: Path) -> dict[str, Any]:
    """It returns what the report concludes."""
    settings = Settings(source=source.reading() if source else Reading(), target=project.reading())
    src = corpus_path(source) if source else None
    report = make_voice(src, corpus_path(project), voice, settings, overwrite=False)
    return {"verdict": report.verdict.as_json(), "outlook": report.outlook.headline}


def rehearse() -> None:
    """Go through every step once, and keep nothing."""
    corpus = read_corpus(next(iter(demo.VOICES.values())), Reading())
    voice = run_training(None, replace(corpus, utterances=corpus.utterances[:REHEARSED])).voice
    first = corpus.utterances[0]
    voice.convert(read_samples(first), first.rate_hz)
    warm(voice.stream(48_000))


def _findings(checkup: checking.Checkup) -> dict[str, Any]:
    faults = advice.sound_faults(checkup.survey)
    return {
        "seconds": sum(each.duration_s for each in checkup.corpus.utterances),
        "lack": checkup.survey.lack,
        "faults": [{"action": each.action, "detail": each.detail} for each in faults],
        "missing_phones": checkup.coverage.missing,
        "is_transcribed": len(checkup.untranscribed) < len(checkup.corpus.utterances),
    }


def _rows(
    project: Project, files: dict[str, Path], checkup: checking.Checkup | None
) -> list[dict[str, Any]]:
    spoken: dict[Path, list[Utterance]] = defaultdict(list)
    problems: dict[Path, list[str]] = defaultdict(list)
    if checkup:
        corpus, listed = checkup.corpus, set(files.values())
        utterances = tuple(each for each in corpus.utterances if each.path in listed)
        features = extract_features(replace(corpus, utterances=utterances))
        for each, heard in zip(utterances, features, strict=True):
            spoken[each.path].append(each)
            problems[each.path] += recording_flags(heard)
            problems[each.path] += [_MISFIT] * (each.name in checkup.misfits)
        for dropped in corpus.dropped:
            if dropped.name in files and dropped.reason not in BLAMELESS:
                problems[files[dropped.name]].append(dropped.reason)
    return [
        {
            "path": project.folder.relative(file),
            "seconds": sum(each.duration_s for each in spoken[file]),
            "text": " ".join(each.text or "" for each in spoken[file]).strip()[:SHOWN_CHARACTERS],
            "problems": list(dict.fromkeys(problems[file])),
        }
        for file in files.values()
    ]
