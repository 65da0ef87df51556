"""The stretches of an utterance that stay out of training, and the word to suspect in each."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from pipeline.phones.records import Alignment, Scores
from pipeline.phones.scoring import EXTRA_SPEECH


class Fault(NamedTuple):
    first: int  # segment
    stop: int  # the segment after its last
    reason: str
    suspect: range  # the segments of the word that fits worst; none where words are missing


def find_faults(alignment: Alignment, scores: Scores) -> list[Fault]:
    faults, first = [], 0
    for reason, run in groupby(scores.excluded):
        stop = first + len(list(run))
        if reason:
            blamed = reason != EXTRA_SPEECH
            suspect = _worst_word(alignment, scores, first, stop) if blamed else range(0)
            faults.append(Fault(first, stop, reason, suspect))
        first = stop
    return faults


def _worst_word(alignment: Alignment, scores: Scores, first: int, stop: int) -> range:
    owners = alignment.word_of_phone[first:stop]
    nats = scores.fit[first:stop] * np.diff(alignment.edges[first : stop + 1])
    words = np.unique(owners[owners >= 0])
    if not len(words):
        return range(0)
    own = first + np.flatnonzero(owners == min(words, key=lambda k: nats[owners == k].sum()))
    return range(own[0], own[-1] + 1)
