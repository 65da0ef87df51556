"""What synthesis is asked to play."""

from dataclasses import dataclass, replace

import numpy as np

from pipeline.clock import frame_count


@dataclass(frozen=True)
class Score:
    """Arrays over the output's frames."""

    f0_hz: np.ndarray  # without gaps
    voiced: np.ndarray
    cepstra: np.ndarray
    high_band: np.ndarray
    breathiness_db: np.ndarray
    depth: np.ndarray  # how far the input's own sound is reshaped: 0 leaves it as it is
    origins: np.ndarray  # each frame's place among the input's

    def moved(self, places: np.ndarray, sample_count: int, rate_hz: int) -> "Score":
        """The score in which frame k has moved to places[k]."""
        origins = np.interp(np.arange(frame_count(sample_count, rate_hz)), places, self.origins)
        below, above = np.floor(origins).astype(int), np.ceil(origins).astype(int)
        shares = (origins - below).astype(np.float32)

        def between(values: np.ndarray) -> np.ndarray:
            return (values[below].T * (1 - shares) + values[above].T * shares).T

        moved = Score(*map(between, vars(self).values()))
        return replace(moved, voiced=moved.voiced > 0.5, origins=origins)
