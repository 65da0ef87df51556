"""Where to cut a long utterance into parts that a browser can hold."""

import numpy as np

from pipeline.phones.records import Alignment
from pipeline.reports.faults import Fault
from pipeline.text.records import PAUSE

SHORTEST_S, USUAL_S = 10, 30
LONGEST_S = 60  # only a fault makes a part pass the usual length


def even_cuts_s(duration_s: float) -> list[float]:
    """From 0 to the duration."""
    return np.linspace(0, duration_s, max(int(np.ceil(duration_s / USUAL_S)), 1) + 1).tolist()


def cuts_in_pauses_s(alignment: Alignment, times_s: np.ndarray, faults: list[Fault]) -> list[float]:
    """The same in the longest pauses, and within no word or fault that fits in a part."""
    duration_s, cuts_s = float(times_s[-1]), [0.0]
    if duration_s <= USUAL_S:
        return [0.0, duration_s]
    places_s, pauses_s = _free_places(alignment, times_s, faults)
    while duration_s - cuts_s[-1] > USUAL_S:
        ahead_s = places_s - cuts_s[-1]
        allowed = (ahead_s >= SHORTEST_S) & (ahead_s <= LONGEST_S)
        if (usual := allowed & (ahead_s <= USUAL_S)).any():
            cuts_s.append(float(places_s[usual][pauses_s[usual].argmax()]))
        elif allowed.any():
            cuts_s.append(float(places_s[allowed][0]))
        elif duration_s - cuts_s[-1] > LONGEST_S:
            cuts_s.append(cuts_s[-1] + USUAL_S)
        else:
            break
    return [*cuts_s, duration_s]


def _free_places(
    alignment: Alignment, times_s: np.ndarray, faults: list[Fault]
) -> tuple[np.ndarray, np.ndarray]:
    """The middles of pauses and the starts of words, each with the length of its pause."""
    owners = alignment.word_of_phone
    is_free = (owners < 0) | (owners != np.roll(owners, 1))
    for fault in faults:
        is_free[fault.first : fault.stop] = False
    pauses_s = np.diff(times_s) * (np.array(alignment.phones) == PAUSE)
    places_s = times_s[:-1] + pauses_s / 2
    is_free &= places_s < times_s[-1] - SHORTEST_S
    return places_s[is_free], pauses_s[is_free]
