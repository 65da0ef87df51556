"""All the takes end to end, with their targets, as two files that training maps into memory."""

import pickle
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pipeline.clock import HOP
from pipeline.outputs import digest, write_atomically
from pipeline.parallel import parallel_map
from pipeline.text.records import PAUSE
from recipes.encoder.canonical import make_canonical
from recipes.encoder.labelling import label_corpus
from recipes.encoder.manners import sung_or_whispered
from recipes.encoder.records import FRAME, STATES, UNKNOWN, Take
from recipes.encoder.teaching import Teacher, details

RAREST_SHARE = 2e-4  # of all that are said, for a phone that the encoder learns
RESYNTHESISED_SHARE = 0.06
SCALE = 1_000  # of the 16-bit samples: speech peaks up to 30 dB over its level


def load_tape(
    corpora: Sequence[Path], teacher: Teacher, work: Path
) -> tuple[np.ndarray, np.ndarray]:
    """(frames, HOP) samples and (frames,) FRAME records. Finished work is found again."""
    paths = work / "samples.npy", work / "frames.npy"
    if not all(path.exists() for path in paths):
        speakers = [takes for corpus in corpora for takes in labelled(corpus, work) if takes]
        for path, array in zip(paths, _tape(speakers, teacher), strict=True):
            with write_atomically(path) as temporary, temporary.open("wb") as file:
                np.save(file, array)
    return np.load(paths[0], mmap_mode="r"), np.load(paths[1], mmap_mode="r")


def labelled(corpus: Path, work: Path) -> list[list[Take]]:
    """Each speaker's takes."""
    path = work / f"{digest(str(corpus.resolve()))[:16]}.takes"
    if not path.exists():
        print(f"Labelling {corpus}", flush=True)
        with write_atomically(path) as temporary, temporary.open("wb") as file:
            pickle.dump(list(label_corpus(corpus)), file)
    with path.open("rb") as file:
        return pickle.load(file)


def _tape(speakers: list[list[Take]], teacher: Teacher) -> tuple[np.ndarray, np.ndarray]:
    takes = [take for own in speakers for take in own]
    counts = Counter(phone for take in takes for phone in take.alignment.phones)
    phones = sorted(
        {PAUSE} | {p for p, count in counts.items() if count >= RAREST_SHARE * counts.total()}
    )
    by_speaker = [np.concatenate([_frames(take, phones) for take in own]) for own in speakers]
    for own, detail in zip(by_speaker, details(speakers, teacher), strict=True):
        own["detail"] = detail
    for field in ("cepstra", "detail"):
        make_canonical(by_speaker, field, STATES * len(phones))
    frames = np.split(np.concatenate(by_speaker), np.cumsum([len(t.f0_hz) for t in takes])[:-1])
    parts = [(take.samples, own) for take, own in zip(takes, frames, strict=True)]
    random = np.random.default_rng(0)
    chosen = np.flatnonzero(random.random(len(parts)) < RESYNTHESISED_SHARE).tolist()
    parts += parallel_map(sung_or_whispered, [(*parts[k], k) for k in chosen])
    parts = [parts[k] for k in random.permutation(len(parts))]  # so that speakers change
    print(f"{len(speakers)} speakers, {len(phones)} phones, {len(parts)} takes", flush=True)
    rows = [_rows(samples, len(own)) for samples, own in parts]
    return np.concatenate(rows), np.concatenate([own for _, own in parts])


def _rows(samples: np.ndarray, frame_count: int) -> np.ndarray:
    whole = np.pad(samples, (0, HOP))[: frame_count * HOP]
    return np.clip(np.round(whole * SCALE), -32_767, 32_767).astype(np.int16).reshape(-1, HOP)


def _frames(take: Take, phones: list[str]) -> np.ndarray:
    numbers = [phones.index(each) if each in phones else UNKNOWN for each in take.alignment.phones]
    padded = np.pad(np.where(take.trusted, numbers, UNKNOWN), 1)
    own, before, after = np.repeat(
        [padded[1:-1], padded[:-2], padded[2:]], np.diff(take.alignment.edges), axis=1
    )
    frames = np.zeros(len(own), FRAME)
    frames["state"] = np.where(own > 0, own * STATES + take.alignment.positions, own)
    frames["before"], frames["after"] = np.where(own > 0, [before, after], UNKNOWN)
    for name in ("cepstra", "level_db", "f0_hz", "median_hz"):
        frames[name] = getattr(take, name)
    return frames
