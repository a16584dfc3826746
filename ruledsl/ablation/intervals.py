"""Bootstrap intervals for the change that a set of rules makes to a corpus's score."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ruledsl.ablation.datasets import Unit, score
from ruledsl.arrays import Floats

Interval = tuple[float, float]

LEVEL = 0.95
RESAMPLES = 2000
FEWEST_DIFFERING = 5
SENTENCES_AT_ONCE = 500

_NOTHING, _MISSED, _RIGHT, _WRONG, _MISTAKEN = (
    [0, 0, 0, 0], [1, 0, 0, 0], [1, 1, 1, 1], [0, 1, 0, 0], [1, 1, 0, 0]
)  # fmt: skip
# A sentence that T improves and one that it spoils, each as its counts with T and without, for a T that
# mostly removes triples, rewrites them or adds them.
_PSEUDO_SENTENCES = np.array(
    [
        [[_NOTHING, _WRONG], [_MISSED, _RIGHT]],
        [[_RIGHT, _MISTAKEN], [_MISTAKEN, _RIGHT]],
        [[_RIGHT, _MISSED], [_WRONG, _NOTHING]],
    ],
    np.float64,
)


def intervals(
    present: Floats, absent: Floats, changes: Sequence[Floats], metric: str, seed: int, unit: Unit
) -> list[Interval | None]:
    """An interval for each test, from [sentence, count] with T and [test, sentence, count] without.

    This is Rubin's Bayesian bootstrap, in which each sentence gets a random weight. A rule that was right
    in all its six sentences would be right in every resample too, so two pseudo-sentences are added. Where
    the rows are documents, each of those stands for as many triples as T changes in a document.
    """
    found: list[Interval | None] = [None] * len(absent)
    wanted = [test for test, change in enumerate(changes) if len(change) >= FEWEST_DIFFERING]
    if not wanted:
        return found

    from scipy.special import ndtr, stdtrit

    rng = np.random.default_rng([seed, 3])
    prior = rng.standard_exponential((RESAMPLES, 2))
    # All tests share the weights, so one product resamples them all.
    sums = np.zeros((RESAMPLES, len(wanted) + 1, present.shape[1]))
    for start in range(0, len(present), SENTENCES_AT_ONCE):
        block = slice(start, start + SENTENCES_AT_ONCE)
        counts = np.concatenate([present[block], *absent[wanted, block]], axis=1)
        sums += (rng.standard_exponential((RESAMPLES, len(counts))) @ counts).reshape(sums.shape)
    for column, test in enumerate(wanted, 1):
        pseudo = _PSEUDO_SENTENCES[round(np.sign(changes[test][:, 1]).mean()) + 1 if metric != "ratio" else 1]
        if unit == "document":
            pseudo = pseudo * max(np.sqrt((changes[test] ** 2).max(axis=1).mean()), 1)
        deltas = score(sums[:, 0] + prior @ pseudo[:, 0], metric)
        deltas -= score(sums[:, column] + prior @ pseudo[:, 1], metric)
        # Few sentences understate their own spread, so the tails are cut as for Student's t. The degrees of
        # freedom are set by benchmarks/calibration.py: half as many cover too much for rare rules.
        tail = ndtr(stdtrit(2 * len(changes[test]), (1 - LEVEL) / 2))
        low, high = np.quantile(deltas, [tail, 1 - tail]).round(6).tolist()
        found[test] = low + 0.0, high + 0.0
    return found
