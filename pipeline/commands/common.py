"""What the commands that read corpora share."""

import shlex
import shutil
import sys
from pathlib import Path

from pipeline.checking import describe_guesses
from pipeline.text.records import Sentences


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
