"""Counting and dealing out the units of evidence, and saying when they are too few."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil, log2

import numpy as np

from ruledsl.ablation.intervals import FEWEST_DIFFERING
from ruledsl.arrays import Floats, Ints, changes


def fewest_units(tests: int, alpha: float) -> int:
    """With fewer units there is no interval, or no p can pass Holm's correction: n give at best 2 / 2^n.

    >>> fewest_units(1, 0.1), fewest_units(10, 0.1)
    (5, 8)
    """
    return max(FEWEST_DIFFERING, 1 + ceil(log2(tests / alpha)))


def pooled(counts: Floats, units: Ints) -> Floats:
    """[subset, sentence, count] summed to [subset, unit, count]."""
    if units.max(initial=-1) + 1 == len(units):
        return counts
    order = units.argsort(kind="stable")
    return np.add.reduceat(counts.take(order, axis=1), changes(units.take(order)).nonzero()[0], axis=1)


def deal(units: Sequence[Ints], folds: int, seed: int) -> list[Ints]:
    """Each corpus's sentences' folds. A unit is in one fold, so that nothing leaks between folds."""
    corpus = np.arange(len(units)).repeat([len(each) for each in units])
    home = corpus.take(np.unique(np.concatenate(units), return_index=True)[1])
    turn = np.lexsort((np.random.default_rng([seed, 6]).permutation(len(home)), home)).argsort()
    return [turn.take(each) % folds for each in units]
