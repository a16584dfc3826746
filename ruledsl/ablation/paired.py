"""The paired permutation test over units of evidence, here called sentences, and Holm's correction."""

from __future__ import annotations

from math import prod

import numpy as np

from ruledsl.ablation.datasets import score
from ruledsl.arrays import Floats, Ints, ranges

# The stacked counts that each metric reads, besides the labelled triples, which no rule changes.
READS = {"ratio": [0, 0, 0, 1], "precision": [0, 1, 1, 0], "f1": [0, 1, 1, 1]}
# Sums of partial credit that differ by less than this differ by rounding.
TOLERANCE = 1e-10
# The most outcomes that are listed for an exact p: any 16 sentences, and many more if some are alike.
OUTCOMES = 2**16
WORDS_AT_ONCE = 2**19


def differences(present: Floats, absent: Floats, metric: str) -> Floats:
    """What T changes in each sentence where it changes a count that the metric reads."""
    change: Floats = (present - absent).round(12) * READS[metric]
    return change.compress(change.any(axis=1), axis=0)


def shuffles_for(tests: int, alpha: float) -> int:
    """Enough that the least p, 1 / (shuffles + 1), is well below Holm's strictest bound."""
    return round(min(max(20 * tests / alpha, 10_000), 1_000_000)) - 1


def permutation_p(
    present: Floats, absent: Floats, changes: Floats, metric: str, shuffles: int, seed: int
) -> tuple[float, bool]:
    """The chance of so large a delta if each sentence's two results could as well be swapped.

    `present` and `absent` are the corpus's totals, and `changes` its `differences`. Also says whether the
    p is exact.

    >>> six_gains = np.tile([0.0, 1, 1, 1], (6, 1))
    >>> permutation_p(np.array([9.0, 7, 7, 7]), np.array([9.0, 1, 1, 1]), six_gains, "f1", 999, 0)
    (0.03125, True)
    """
    observed = abs(float(score(present, metric) - score(absent, metric)))
    if observed <= TOLERANCE:
        return 1.0, True
    # Only how many sentences of each kind are swapped matters, not which.
    ordered = changes.take(np.lexsort(changes.T), axis=0)
    first = np.flatnonzero(np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)])
    kinds, sizes = ordered.take(first, axis=0), np.diff(first, append=len(ordered))

    def extreme(moved: Floats) -> Floats:
        deltas = score(present - moved, metric) - score(absent + moved, metric)
        return (np.abs(deltas) >= observed - TOLERANCE).astype(np.float64)

    if prod((sizes + 1).tolist()) <= OUTCOMES:
        moved, chance = _every_swap(kinds, sizes)
        return min(float(f"{(extreme(moved) * chance).sum():.12g}"), 1.0), True
    return float(extreme(_random_swaps(kinds, sizes, shuffles, seed)).sum() + 1) / (shuffles + 1), False


def _every_swap(kinds: Floats, sizes: Ints) -> tuple[Floats, Floats]:
    """Each total that swaps can move, with its probability."""
    moved, chance = np.zeros((1, kinds.shape[1])), np.ones(1)
    for kind, size in zip(kinds, sizes.tolist(), strict=True):
        swaps = np.arange(size + 1)
        log_factorial = np.log(np.maximum(swaps, 1)).cumsum()
        binomial = np.exp(log_factorial[-1] - log_factorial - log_factorial[::-1] - size * np.log(2))
        moved = (np.outer(swaps, kind)[:, None] + moved).reshape(-1, len(kind))
        chance = np.outer(binomial / binomial.sum(), chance).ravel()
    return moved, chance


def _random_swaps(kinds: Floats, sizes: Ints, shuffles: int, seed: int) -> Floats:
    """A random bit decides each swap, so one word and a count of its bits decide 64 of a kind."""
    kind, word = ranges(np.zeros_like(sizes), -(-sizes // 64))
    unused = np.maximum(64 * (word + 1) - sizes.take(kind), 0).astype(np.uint64)
    source = np.random.default_rng([seed, 2]).bit_generator
    moved = np.zeros((kinds.shape[1], shuffles))
    step = max(WORDS_AT_ONCE // shuffles, 1)
    for start in range(0, len(kind), step):
        block = slice(start, start + step)
        words = source.random_raw((len(kind[block]), shuffles)) >> unused[block, None]
        moved += kinds.take(kind[block], axis=0).T @ np.bitwise_count(words).astype(np.float64)
    return moved.T


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment, which bounds the chance of any false finding among the tests.

    >>> holm(np.array([0.04, 0.01, 0.5, 0.045])).round(3).tolist()
    [0.12, 0.04, 0.5, 0.12]
    """
    order = p.argsort(kind="stable")
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p.take(order) * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted
