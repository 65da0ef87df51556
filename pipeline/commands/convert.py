"""hmmvc convert"""

import sys
from collections.abc import Sequence
from pathlib import Path

from pipeline.batch import convert_files
from pipeline.config import Controls
from pipeline.errors import InputError


def run(
    voice_path: Path, inputs: Sequence[Path], folder: Path, controls: Controls, overwrite: bool
) -> None:
    outcomes = convert_files(voice_path, inputs, folder, controls, overwrite)
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    kept = sum(outcome.already_done for outcome in outcomes)
    converted = len(outcomes) - len(failures) - kept
    seconds = sum(outcome.duration_s for outcome in outcomes)

    earlier = f"; {kept} already done" if kept else ""
    print(f"Converted {converted} of {len(outcomes)} ({seconds:.1f} s){earlier}.")
    passed = sorted((each for each in outcomes if each.passed_s), key=lambda each: -each.passed_s)
    if passed:
        most = f", most of them in {passed[0].name}" if len(outcomes) > 1 else ""
        total_s = sum(each.passed_s for each in passed)
        print(f"{total_s:.1f} s held no speech and passed unconverted{most}.")
    if converted or kept:
        print(f"Listen: {folder / outcomes[0].name if len(outcomes) == 1 else folder}")
    for failure in failures:
        print(f"Not converted: {failure}", file=sys.stderr)
    if failures:
        raise InputError(
            f"{len(failures)} of {len(outcomes)} could not be converted. Mend what is named above "
            "and run the command again: finished files are kept."
        )
