"""Corpora of other sizes and forms, made in a scratch folder from those at hand."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

import soundfile

from benchmarks.measuring import Bench
from pipeline.audio.files import read_blocks
from pipeline.config import Reading
from pipeline.corpus.reading import read_corpus
from pipeline.corpus.records import Utterance


def utterances_of(folder: Path, language: str = Reading().language) -> tuple[Utterance, ...]:
    return read_corpus(folder, Reading(language=language)).utterances


def large_corpus(bench: Bench) -> tuple[Utterance, ...]:
    """The folder that the user named, or the 100 minutes of Debian's festvox-ru."""
    folder = bench.large or bench.scratch / "festvox-ru"
    if not bench.large and not folder.exists():
        download = bench.new_folder()
        subprocess.run(["apt-get", "-qq", "download", "festvox-ru"], cwd=download, check=True)
        subprocess.run(["dpkg-deb", "-x", next(download.glob("*.deb")), download], check=True)
        voice = next(download.rglob("txt.done.data")).parents[1]
        folder.mkdir()
        for part in ("etc", "wav"):
            (voice / part).rename(folder / part)
    return utterances_of(folder, bench.large_language)


def linked(bench: Bench, utterances: Sequence[Utterance], transcripts: bool = True) -> Path:
    folder = bench.new_folder()
    for index, utterance in enumerate(utterances):
        (folder / f"{index}{utterance.path.suffix}").symlink_to(utterance.path.absolute())
        if transcripts and utterance.text:
            (folder / f"{index}.txt").write_text(utterance.text, "utf-8")
    return folder


def joined(bench: Bench, utterances: Sequence[Utterance], duration_s: float) -> Path:
    """One recording of about this length, with one transcript beside it."""
    path, texts = bench.new_folder() / "long.wav", []
    with soundfile.SoundFile(path, "w", utterances[0].rate_hz, 1) as sound:
        for utterance in utterances:
            if sound.frames >= duration_s * sound.samplerate:
                break
            for block in read_blocks(utterance):
                sound.write(block)
            texts.append(utterance.text or "")
    path.with_suffix(".txt").write_text("\n".join(texts), "utf-8")
    return path
