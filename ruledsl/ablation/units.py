"""The units of evidence: sentences, of which repeats count as one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from ruledsl.arrays import Floats, Ints, changes
from ruledsl.corpus.columns import encode


def units_of(texts: Sequence[pl.Series]) -> list[Ints]:
    """For each corpus, its sentences' units. Letter case and spacing make no other sentence.

    >>> [units.tolist() for units in units_of([pl.Series(["It works.", "No."]), pl.Series(["it works ."])])]
    [[0, 1], [0]]
    """
    keys = pl.concat(texts).str.to_lowercase().str.replace_all(r"\s+", "")
    return np.split(encode(keys)[0].astype(np.intp), np.cumsum([len(each) for each in texts])[:-1])


def pooled(counts: Floats, units: Ints) -> Floats:
    """[subset, sentence, count] summed to [subset, unit, count]."""
    if units.max(initial=-1) + 1 == len(units):
        return counts
    order = units.argsort(kind="stable")
    return np.add.reduceat(counts.take(order, axis=1), changes(units.take(order)).nonzero()[0], axis=1)


def deal(sentences: Sequence[pl.Series], folds: int, seed: int) -> list[Ints]:
    """Each corpus's sentences' folds. Repeats share a fold, so that nothing leaks between folds."""
    units = units_of(sentences)
    corpus = np.arange(len(units)).repeat([len(each) for each in units])
    home = corpus.take(np.unique(np.concatenate(units), return_index=True)[1])
    turn = np.lexsort((np.random.default_rng([seed, 6]).permutation(len(home)), home)).argsort()
    return [turn.take(each) % folds for each in units]
