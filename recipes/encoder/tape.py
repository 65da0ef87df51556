"""All the takes end to end, with their targets, as two files that training maps into memory."""

import pickle
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy.linalg

from pipeline.clock import HOP
from pipeline.outputs import digest, write_atomically
from pipeline.parallel import parallel_map
from pipeline.text.records import PAUSE
from recipes.encoder.labelling import label_corpus
from recipes.encoder.manners import sung_or_whispered
from recipes.encoder.records import CEPSTRA, FRAME, STATES, UNKNOWN, Take

RAREST_SHARE = 2e-4  # of all that are said, for a phone that the encoder learns
PRIOR_FRAMES = 1_000  # the pull of a speaker's normalisation towards doing nothing
RESYNTHESISED_SHARE = 0.06
SCALE = 1_000  # of the 16-bit samples: speech peaks up to 30 dB over its level


def load_tape(corpora: Sequence[Path], work: Path) -> tuple[np.ndarray, np.ndarray]:
    """(frames, HOP) samples and (frames,) FRAME records. Finished work is found again."""
    paths = work / "samples.npy", work / "frames.npy"
    if not all(path.exists() for path in paths):
        speakers = [takes for corpus in corpora for takes in labelled(corpus, work) if takes]
        for path, array in zip(paths, _tape(speakers), strict=True):
            with write_atomically(path) as temporary, temporary.open("wb") as file:
                np.save(file, array)
    return np.load(paths[0], mmap_mode="r"), np.load(paths[1])


def labelled(corpus: Path, work: Path) -> list[list[Take]]:
    """Each speaker's takes."""
    path = work / f"{digest(str(corpus.resolve()))[:16]}.takes"
    if not path.exists():
        print(f"Labelling {corpus}", flush=True)
        with write_atomically(path) as temporary, temporary.open("wb") as file:
            pickle.dump(list(label_corpus(corpus)), file)
    with path.open("rb") as file:
        return pickle.load(file)


def _tape(speakers: list[list[Take]]) -> tuple[np.ndarray, np.ndarray]:
    takes = [take for own in speakers for take in own]
    counts = Counter(phone for take in takes for phone in take.alignment.phones)
    phones = sorted(
        {PAUSE} | {p for p, count in counts.items() if count >= RAREST_SHARE * counts.total()}
    )
    by_speaker = [np.concatenate([_frames(take, phones) for take in own]) for own in speakers]
    make_canonical(by_speaker, STATES * len(phones))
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


def make_canonical(speakers: list[np.ndarray], state_count: int) -> None:
    """Whiten each speaker's cepstra, and rotate them until its states lie where everyone's do.

    A rotation, unlike a regression, keeps all of the detail within a state.
    """
    whites, covariances, sums, counts = [], [], [], []
    speech = [own["cepstra"][own["state"] > 0].astype(float) for own in speakers]
    pooled = np.mean([np.cov(each.T) for each in speech if len(each) > CEPSTRA], axis=0)
    for own, heard in zip(speakers, speech, strict=True):
        mean = heard.sum(axis=0) / max(len(heard), 1)
        scatter = (heard - mean).T @ (heard - mean) + PRIOR_FRAMES * pooled
        covariances.append(scatter / (len(heard) + PRIOR_FRAMES))
        whites.append((own["cepstra"] - mean) @ _power(covariances[-1], -0.5))
        states = own["state"][own["state"] > 0]
        sums.append(np.zeros((state_count, CEPSTRA)))
        np.add.at(sums[-1], states, whites[-1][own["state"] > 0])
        counts.append(np.bincount(states, minlength=state_count))
    rotations = [np.eye(CEPSTRA)] * len(speakers)
    for _ in range(4):
        means = sum(map(np.matmul, sums, rotations)) / (np.sum(counts, axis=0)[:, None] + 1)
        pull = 0.2 * PRIOR_FRAMES * np.eye(CEPSTRA)
        rotations = [scipy.linalg.polar(each.T @ means + pull)[0] for each in sums]
    # Halfway back to the cepstra's own scale, where the broad shape counts more than the fine.
    colour = _power(pooled, 0.25)
    colour /= np.sqrt(np.sum(colour**2) / CEPSTRA)
    for own, white, rotation in zip(speakers, whites, rotations, strict=True):
        own["cepstra"] = white @ rotation @ colour


def _power(covariance: np.ndarray, exponent: float) -> np.ndarray:
    values, axes = np.linalg.eigh(covariance)
    return axes * values**exponent @ axes.T
