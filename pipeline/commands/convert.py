"""hmmvc convert"""

import sys
from collections.abc import Sequence
from pathlib import Path

from pipeline.batch import convert_files
from pipeline.config import Controls
from pipeline.errors import InputError


def run(
    voice_path: Path,
    inputs: Sequence[Path],
    output: Path,
    controls: Controls,
    overwrite: bool,
    suffix: str | None,
    channel: int | None,
) -> None:
    outcomes = convert_files(voice_path, inputs, output, controls, overwrite, suffix, channel)
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    kept = sum(outcome.already_done for outcome in outcomes)
    converted = len(outcomes) - len(failures) - kept
    seconds = sum(outcome.duration_s for outcome in outcomes)

    earlier = f"; {kept} already done" if kept else ""
    print(f"Converted {converted} of {len(outcomes)} ({seconds:.1f} s){earlier}.")
    passed = sorted((each for each in outcomes if each.passed_s), key=lambda each: -each.passed_s)
    if (total_s := sum(each.passed_s for each in passed)) >= 0.1:
        most = f", most of them in {passed[0].path.name}" if len(outcomes) > 1 else ""
        print(f"{total_s:.1f} s held no speech and passed unconverted{most}.")
    for outcome in outcomes:
        if outcome.left_out:
            print(f"Left out of {outcome.path}: {'; '.join(outcome.left_out)}.")
    if converted or kept:
        print(f"Listen: {outcomes[0].path if len(outcomes) == 1 else output}")
    for failure in failures:
        print(f"Not converted: {failure}", file=sys.stderr)
    if failures:
        raise InputError(
            f"{len(failures)} of {len(outcomes)} could not be converted. Mend what is named above "
            "and run the command again: finished files are kept."
        )
