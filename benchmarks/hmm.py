"""Time hmmabn beside the faster of hmmlearn's two implementations, through both public APIs.

    python benchmarks/hmm.py

Each figure is the best of several runs in CPU time on one thread, after a run that compiles and
whose result is checked against hmmlearn's. The exit status is 1 if a goal is missed.
"""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

import hmmabn

SYMBOLS = 32
DIMENSIONS = 13
DENSE_GOAL, CHAIN_GOAL = 3, 30
RUNS = 5


class Case(NamedTuple):
    name: str
    hmm: hmmabn.HMM
    frames: int
    goal: int
    sequences: int = 1


def cases(random: np.random.Generator) -> Iterator[Case]:
    def rows(count: int, width: int) -> np.ndarray:
        return random.dirichlet(np.ones(width), count)

    def discrete(start: np.ndarray, transitions: np.ndarray) -> hmmabn.HMM:
        return hmmabn.DiscreteHMM(start, transitions, rows(len(start), SYMBOLS))

    def gaussian(start: np.ndarray, transitions: np.ndarray) -> hmmabn.HMM:
        shape = len(start), DIMENSIONS
        densities = hmmabn.Mixtures.single(random.normal(size=shape), random.uniform(1, 2, shape))
        return hmmabn.HMM(start, transitions, densities)

    chain = 0.7 * np.eye(300) + 0.3 * np.eye(300, k=1)
    chain[-1, -1] = 1.0
    for kind in (discrete, gaussian):
        for states, frames in ((2, 100_000), (16, 20_000), (64, 5_000)):
            hmm = kind(rows(1, states)[0], rows(states, states))
            yield Case(f"{kind.__name__}, dense {states}", hmm, frames, DENSE_GOAL)
        yield Case(f"{kind.__name__}, chain 300", kind(np.eye(300)[0], chain), 1_000, CHAIN_GOAL)
    yield Case("discrete, dense 16", discrete(rows(1, 16)[0], rows(16, 16)), 50, DENSE_GOAL, 400)


def our_tasks(hmm: hmmabn.HMM, sequences: list[np.ndarray]) -> dict[str, Callable[[], Any]]:
    return {
        "score": lambda: hmm.log_likelihoods(sequences).sum(),
        "decode": lambda: sum(path.log_probability for path in hmm.decode_each(sequences)),
        "posteriors": lambda: hmm.posteriors_each(sequences)[-1][-1],
        "EM step": lambda: hmm.reestimate(sequences).model.start,
    }


def their_tasks(
    hmm: hmmabn.HMM, sequences: list[np.ndarray], implementation: str
) -> dict[str, Callable[[], Any]]:
    lengths = [len(each) for each in sequences]
    joined = np.concatenate(sequences).reshape(sum(lengths), -1)
    model = hmmabn.to_hmmlearn(hmm, implementation=implementation)
    unfitted = [
        hmmabn.to_hmmlearn(hmm, implementation=implementation, n_iter=1) for _ in range(RUNS + 1)
    ]
    return {
        "score": lambda: model.score(joined, lengths),
        "decode": lambda: model.decode(joined, lengths)[0],
        "posteriors": lambda: model.predict_proba(joined, lengths)[-1],
        "EM step": lambda: unfitted.pop().fit(joined, lengths).startprob_,
    }


def seconds(task: Callable[[], Any], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.process_time()
        task()
        times.append(time.process_time() - start)
    return min(times)


def compare(case: Case, random: np.random.Generator) -> Iterator[tuple[str, float, float, str]]:
    """For each task: our time, hmmlearn's, and which implementation that was."""
    sequences = [case.hmm.sample(case.frames, random)[0] for _ in range(case.sequences)]
    rivals = {name: their_tasks(case.hmm, sequences, name) for name in ("log", "scaling")}
    for task, ours in our_tasks(case.hmm, sequences).items():
        np.testing.assert_allclose(ours(), rivals["log"][task](), rtol=1e-6, atol=1e-9)
        faster = min(rivals, key=lambda name: seconds(rivals[name][task], 1))
        yield task, seconds(ours, RUNS), seconds(rivals[faster][task], RUNS - 1), faster


def main() -> int:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    random, missed = np.random.default_rng(0), 0
    print("| Model | Frames | Task | hmmabn (ms) | hmmlearn (ms) | Times faster | Goal |")
    print("|---|--:|---|--:|--:|--:|--:|")
    with threadpool_limits(1), np.errstate(all="ignore"):
        for case in cases(random):
            frames = f"{case.sequences} × {case.frames:,}".removeprefix("1 × ")
            for task, ours, theirs, implementation in compare(case, random):
                slow = theirs / ours < case.goal
                missed += slow
                print(
                    f"| {case.name} | {frames} | {task} | {1e3 * ours:.2f} "
                    f"| {1e3 * theirs:.2f} ({implementation}) | {theirs / ours:.1f} "
                    f"| {case.goal}{' missed' * slow} |",
                    flush=True,
                )
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
