"""A folder becomes a corpus."""

import dataclasses
import re
from pathlib import Path

from pipeline.config import Reading
from pipeline.corpus.audio import open_utterance
from pipeline.corpus.discovery import list_files, name_audio
from pipeline.corpus.records import Corpus


def read_corpus(path: Path | str, reading: Reading) -> Corpus:
    path = Path(path)
    files = list_files(path)
    texts: dict[str, str] = {}
    for file in files:
        if file.name == "txt.done.data":
            texts |= re.findall(r'\( (\S+) "(.*)" \)', file.read_text())
        elif file.name.endswith(".trans.txt"):
            texts |= re.findall(r"(\S+) (.*)", file.read_text())
        elif file.name == "metadata.csv":
            texts |= re.findall(r"([^|\n]+)\|([^|\n]*).*", file.read_text())
        elif file.suffix == ".txt":
            texts[file.stem] = file.read_text().strip()
    utterances = tuple(
        dataclasses.replace(open_utterance(file, name), text=texts.get(file.stem))
        for name, file in name_audio(path, files).items()
    )
    return Corpus(path, reading.language, utterances)
