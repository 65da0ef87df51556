"""Progress as bars on a terminal."""

from typing import Any

_LAYOUT = "{desc:<24} {bar:30} {n_fmt}/{total_fmt} [{elapsed}<{remaining}]"


class ProgressBars:
    def __init__(self) -> None:
        self._bars: dict[str, Any] = {}

    def __call__(self, label: str, done: int, total: int) -> None:
        if not done:
            from tqdm import tqdm

            self._bars[label] = tqdm(desc=label, total=total, leave=False, bar_format=_LAYOUT)
        bar = self._bars[label]
        bar.update(done - bar.n)
        if done == total:
            self._bars.pop(label).close()
