"""What the commands that read corpora share."""

import shlex
import shutil
import sys
from pathlib import Path

from pipeline.checking import describe_guesses
from pipeline.config import Reading
from pipeline.corpus.records import Corpus
from pipeline.outputs import digest, digest_file
from pipeline.text.records import Sentences


def corpus_digest(corpus: Corpus, reading: Reading) -> str:
    """Equal for the same speech and text, wherever they lie."""
    contents = [
        (one.name, one.digest, one.first_sample, one.sample_count, one.text, one.given_phones)
        for one in corpus.utterances
    ]
    lexicon = reading.lexicon and digest_file(Path(reading.lexicon))
    return digest(corpus.language, lexicon, reading.channel, contents)


def corpus_inputs(path: Path, reading: Reading) -> list[Path]:
    """The files and folders that reading this corpus may have opened."""
    lexicon = [Path(reading.lexicon)] if reading.lexicon else []
    if path.is_dir():
        return [path, *lexicon]
    return [*(file for file in path.parent.iterdir() if file.stem == path.stem), *lexicon]


def show_guesses(words: Sentences) -> None:
    if guesses := describe_guesses(words):
        print(f"{guesses}\n")


def command_line(*arguments: str | Path) -> str:
    """A command that can be pasted into the shell that started this one."""
    program = "hmmvc" if shutil.which("hmmvc") else sys.argv[0]
    words = [f"./{word}" if _looks_like_option(word) else str(word) for word in arguments]
    return shlex.join([program, *words])


def _looks_like_option(word: str | Path) -> bool:
    return isinstance(word, Path) and str(word).startswith("-")
