"""hmmvc check"""

from pathlib import Path

from pipeline.checking import check, describe
from pipeline.config import Reading


def run(path: Path, reading: Reading) -> None:
    print(describe(check(path, reading)))
