"""The one parallel map."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import joblib

Item = TypeVar("Item")
Result = TypeVar("Result")


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], label: str | None = None
) -> list[Result]:
    """Apply a pure, picklable function to each item, in order. A label asks for a progress bar."""
    return joblib.Parallel(n_jobs=-1, prefer="threads")(map(joblib.delayed(function), items))
