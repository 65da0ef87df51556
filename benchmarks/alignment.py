"""How well the aligner places boundaries, finds wrong transcripts and follows long recordings.

    python -m benchmarks.alignment [boundaries] [spoiling] [singles] [strangers] [long]

It needs the recordings in ../shared. Without arguments it runs all of them.
"""

import itertools
import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from pipeline.audio.files import read_samples
from pipeline.config import Reading
from pipeline.corpus.records import Utterance
from pipeline.phones.aligner import align_speaker, prepare_speaker
from pipeline.phones.models import PhoneModels
from pipeline.phones.recording import CLIPPED, NOISY
from pipeline.phones.records import Alignment, Speaker
from pipeline.reports.textgrids import textgrid_files
from pipeline.text.records import Word
from pipeline.training import load_speaker

SHARED = Path(__file__).resolve().parents[2] / "shared"
LANGUAGES = {
    "arctic/slt": "en-us",
    "arctic/bdl": "en-us",
    "kathleen": "en-us",
    "librispeech/1089": "en-us",
    "librispeech/4446": "en-us",
    "ru/nsh": "ru",
    "ru/ivr": "ru",
    "de/kerstin": "de",
}
STRANGERS = [  # whose models, on whose speech
    ("arctic/slt", "kathleen"),
    ("arctic/bdl", "kathleen"),
    ("kathleen", "librispeech/4446"),
    ("librispeech/1089", "librispeech/4446"),
    ("ru/nsh", "ru/ivr"),
    ("ru/ivr", "ru/nsh"),
]
SEEDS = range(10, 15)
CONTENT_WORD_PHONES = 4
TOLERANCE_S = 0.1

Text = tuple[Word, ...]


def shared_speaker(name: str) -> Speaker:
    return load_speaker(SHARED / "corpora" / name / "train", Reading(language=LANGUAGES[name]))


def boundary_scores(speaker: Speaker, labels: Path) -> str:
    """The judge's JSON for our TextGrids."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in textgrid_files(speaker).items():
            (Path(folder) / Path(name).name).write_bytes(content)
        command = [sys.executable, SHARED / "judge/boundaries.py", folder, labels]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def some_of(
    speaker: Speaker,
    numbers: Sequence[int],
    texts: Sequence[Text] | None = None,
    models: PhoneModels | None = None,
) -> Speaker:
    """These utterances, aligned with no knowledge of the others."""
    corpus = replace(
        speaker.corpus, utterances=tuple(speaker.corpus.utterances[i] for i in numbers)
    )
    return prepare_speaker(corpus, tuple((texts or speaker.words)[i] for i in numbers), models)


def in_groups(speaker: Speaker, size: int) -> Speaker:
    """The whole corpus, aligned so many files at a time."""
    every = range(len(speaker.words))
    groups = [some_of(speaker, every[first : first + size]) for first in every[::size]]
    alignments = tuple(each for group in groups for each in group.alignments)
    scores = tuple(each for group in groups for each in group.scores)
    return replace(speaker, alignments=alignments, scores=scores)


def flagged_alone(speaker: Speaker, seed: int) -> int:
    """How many of ten spoiled transcripts are flagged, each aligned on its own."""
    texts, spoilt = spoil(speaker.words, seed)
    return sum(len(flagged(some_of(speaker, [number], texts))) for number in spoilt)


def spoil(texts: Sequence[Text], seed: int) -> tuple[list[Text], set[int]]:
    """Swap four transcripts, drop two words from three, and replace a content word in three."""
    random, spoilt = np.random.default_rng(seed), list(texts)

    def content(text: Text) -> list[int]:
        sizes = (len(word.pronunciations[0]) for word in text)
        return [place for place, size in enumerate(sizes) if size >= CONTENT_WORD_PHONES]

    fitting = [i for i, text in enumerate(texts) if len(text) >= 5 and content(text)]
    chosen = random.choice(fitting, 10, replace=False).tolist()
    for a, b in (chosen[:2], chosen[2:4]):
        spoilt[a], spoilt[b] = texts[b], texts[a]
    for i in chosen[4:7]:
        place = random.integers(len(texts[i]) - 1)
        spoilt[i] = texts[i][:place] + texts[i][place + 2 :]
    for i in chosen[7:]:
        place = random.choice(content(texts[i]))
        others = [t[k] for t in texts for k in content(t) if t[k].text != texts[i][place].text]
        spoilt[i] = (
            *texts[i][:place],
            others[random.integers(len(others))],
            *texts[i][place + 1 :],
        )
    return spoilt, set(chosen)


def worst(speaker: Speaker, count: int) -> set[int]:
    return set(np.argsort([-scores.badness for scores in speaker.scores])[:count].tolist())


def flagged(speaker: Speaker) -> set[int]:
    """The files whose transcripts are flagged."""
    return {i for i, scores in enumerate(speaker.scores) if set(scores.flags) - {NOISY, CLIPPED}}


def excluded_frames(speaker: Speaker, number: int) -> np.ndarray:
    """(frames,) which of an utterance's are kept out of training."""
    lengths = np.diff(speaker.alignments[number].edges)
    return (np.array(speaker.scores[number].excluded) != "").repeat(lengths)


def word_starts_s(alignment: Alignment) -> np.ndarray:
    """NaN for a word that was not heard."""
    starts = np.full(len(alignment.words) + 1, np.nan)
    starts[alignment.word_of_phone[::-1]] = alignment.times_s[-2::-1]
    return starts[:-1]


def write_joined(path: Path, spoken: Sequence[Utterance], written: Sequence[Utterance]) -> None:
    """One recording, and beside it one transcript."""
    with soundfile.SoundFile(path, "w", spoken[0].rate_hz, 1) as sound:
        for utterance in spoken:
            sound.write(read_samples(utterance))
    path.with_suffix(".txt").write_text("\n".join(each.text for each in written), "utf-8")


def agreeing_words(
    speaker: Speaker, spoken: Sequence[int], written: Sequence[int], folder: Path
) -> tuple[float, Speaker]:
    """Join these clips, and align them from nothing to these clips' texts.

    Returns the share of the words, both spoken and written, that start where they do in their own
    clips. A clip may recur only if the two lists are the same.
    """
    clips = speaker.corpus.utterances
    write_joined(folder / "long.wav", [clips[i] for i in spoken], [clips[i] for i in written])
    joined = load_speaker(folder, Reading(language=speaker.corpus.language))
    offsets_s = np.cumsum([0, *(clips[i].duration_s for i in spoken)])[:-1]
    if spoken != written:
        offset_by_clip = dict(zip(spoken, offsets_s, strict=True))
        offsets_s = np.array([offset_by_clip.get(i, np.nan) for i in written])
    expected_s = np.concatenate(
        [word_starts_s(speaker.alignments[i]) + s for i, s in zip(written, offsets_s, strict=True)]
    )
    errors_s = (word_starts_s(joined.alignments[0]) - expected_s)[~np.isnan(expected_s)]
    return float(np.mean(np.abs(errors_s) <= TOLERANCE_S)), joined


def boundaries() -> None:
    print("| Corpus | Files at a time | F1 | F1 after the best constant shift | That shift, ms |")
    print("|---|--:|--:|--:|--:|")
    for name in ("arctic/slt", "ru/nsh"):
        speaker, labels = shared_speaker(name), SHARED / "corpora/labels" / Path(name).name
        for size in (len(speaker.words), 7, 1):
            found = json.loads(boundary_scores(in_groups(speaker, size), labels))
            scores = f"{found['f1']:.3f} | {found['f1_shifted']:.3f} | {found['shift_ms']}"
            print(f"| {name} | {size} | {scores} |")


def spoiling() -> None:
    print("| Corpus | Files | Clean: flagged | Clean: excluded | Of 10 spoiled, in the worst 15 |")
    print("|---|--:|--:|--:|---|")
    for name in LANGUAGES:
        clean, found = shared_speaker(name), []
        for seed in SEEDS:
            texts, spoilt = spoil(clean.words, seed)
            found.append(
                len(spoilt & worst(align_speaker(clean.corpus, texts, clean.features), 15))
            )
        files = len(clean.words)
        excluded = np.concatenate([excluded_frames(clean, i) for i in range(files)]).mean()
        print(f"| {name} | {files} | {len(flagged(clean))} | {excluded:.1%} | {found} |")


def singles() -> None:
    print("| Corpus | Files | Right: flagged | Of 10 spoiled, flagged |")
    print("|---|--:|--:|---|")
    for name in LANGUAGES:
        speaker = shared_speaker(name)
        found = [flagged_alone(speaker, seed) for seed in SEEDS]
        print(
            f"| {name} | {len(speaker.words)} | {len(flagged(in_groups(speaker, 1)))} | {found} |"
        )


def strangers() -> None:
    print("| Models of | Speech of | Files | Right: flagged | Of 10 spoiled, flagged |")
    print("|---|---|--:|--:|---|")
    for owner, name in STRANGERS:
        models, speaker, found = shared_speaker(owner).models, shared_speaker(name), []
        for seed in SEEDS:
            texts, spoilt = spoil(speaker.words, seed)
            found.append(len(flagged(some_of(speaker, sorted(spoilt), texts, models))))
        right = len(flagged(prepare_speaker(speaker.corpus, speaker.words, models)))
        print(f"| {owner} | {name} | {len(speaker.words)} | {right} | {found} |")


def long() -> None:
    print(f"Share of words that start within {TOLERANCE_S} s of where they do in their own clips\n")
    print("| Corpus | 1 minute | All | First 25 s unwritten, 30 s unread | 90 s unwritten |")
    print("|---|--:|--:|--:|--:|")
    for name in LANGUAGES:
        speaker = shared_speaker(name)
        every = _outside(speaker, 0, 0)
        cases = [
            (_outside(speaker, 60, np.inf),) * 2,
            (every, every),
            (_outside(speaker, 90, 120), _outside(speaker, 0, 25)),
            (every, _outside(speaker, 100, 190)),
        ]
        with tempfile.TemporaryDirectory() as folder:
            shares = [agreeing_words(speaker, *case, Path(folder))[0] for case in cases]
        print(f"| {name} |", *(f"{share:.1%} |" for share in shares))

    speaker, random = shared_speaker("arctic/slt"), np.random.default_rng(0)
    rounds = int(np.ceil(3600 / sum(each.duration_s for each in speaker.corpus.utterances)))
    order = [*itertools.chain(*(random.permutation(len(speaker.words)) for _ in range(rounds)))]
    with tempfile.TemporaryDirectory() as folder:
        share, joined = agreeing_words(speaker, order, order, Path(folder))
    minutes = joined.corpus.utterances[0].duration_s / 60
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mb = peak / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"\narctic/slt, shuffled {rounds} times into {minutes:.0f} minutes: {share:.1%}")
    print(f"Peak memory of this whole run: {peak_mb:.0f} MB")


def _outside(speaker: Speaker, start_s: float, end_s: float) -> list[int]:
    """The clips that, laid end to end, do not end between these times."""
    ends_s = np.cumsum([utterance.duration_s for utterance in speaker.corpus.utterances])
    return np.flatnonzero((ends_s <= start_s) | (ends_s > end_s)).tolist()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (boundaries, spoiling, singles, strangers, long)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    for title in sys.argv[1:] or parts:
        print(f"\n### {title}\n")
        parts[title]()
