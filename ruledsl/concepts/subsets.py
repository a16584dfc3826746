"""The learning accuracy of any subset of the clue rules, from one round of matching."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl
from polars import col
from scipy.sparse import csr_array

from ruledsl.arrays import Bools, distinct, row_keys
from ruledsl.concepts.clues import constructions
from ruledsl.concepts.hierarchy import Sparse, sparse
from ruledsl.concepts.learner import Learner
from ruledsl.concepts.measures import Judge
from ruledsl.concepts.study import Study
from ruledsl.scoring.tally import Tally


class ClueScorer:
    """The units are the terms, and each earns its strict accuracy.

    Only the first cycle is scored: after it the terms lean on each other, and the tests need them apart.
    """

    def __init__(self, study: Study, clues: pl.DataFrame, judge: Judge, names: Sequence[str]) -> None:
        self._judge = judge
        self._cycle = cycle = Learner(clues, len(study.terms), study.lexicon, study.given).run("posterior", 1)
        # The clues of an earlier run belong to no rule of this one, and are always there.
        rule = col("rule").replace_strict(names, range(len(names)), default=-1, return_dtype=pl.Int64)
        self._clues = clues.select(
            "term",
            "other",
            rule=pl.when(col("place") >= 0).then(rule).otherwise(-1),
            key=constructions(clues),
            cue=np.where(cycle.used, cycle.readings.cue, -1),
        ).partition_by("term", as_dict=True)
        self._none = clues.clear().select("other", rule=-1, key=0, cue=-1).clear()

    def _counts(self, clues: pl.DataFrame, subsets: Bools) -> Sparse:
        """Each subset's clues by cue, each construction counted as `once` counts it."""
        other, cue = clues["other"].to_numpy(), clues["cue"].to_numpy()
        key = np.unique(clues["key"].to_numpy(), return_inverse=True)[1]
        _, first, same = np.unique(row_keys([key, other]), return_index=True, return_inverse=True)
        size, rows = len(clues), np.arange(len(clues))
        found = csr_array(subsets[:, clues["rule"].to_numpy()].astype(float))
        found = (found @ sparse(rows, first[same], 1, (size, size))).sign()
        named = (
            found @ sparse(rows, key, other >= 0, (size, size)) @ sparse(key, rows, other < 0, (size, size))
        )
        counted = found - found.multiply(named.sign())
        return counted @ sparse(rows[cue >= 0], cue[cue >= 0], 1, (size, len(self._cycle.readings.cues)))

    def by_sentence(self, subsets: Bools) -> Tally:
        subsets = np.column_stack([subsets, np.ones(len(subsets), bool)])
        terms = self._judge.terms
        credit, answered = np.zeros((2, len(subsets), len(terms)))
        for column, term in enumerate(terms.tolist()):
            clues = self._clues.get((term,), self._none)
            # Subsets that agree on the few rules that fire for a term give it the same class.
            firing = [subsets[:, rule].view(np.int8) for rule in {-1, *clues["rule"].unique()}]
            keys = row_keys(firing)
            samples = distinct(keys)
            same = keys.take(samples).searchsorted(keys)
            counts = self._counts(clues, subsets[samples])
            counts.eliminate_zeros()
            scores = self._judge.score(np.full(len(samples), term), self._cycle.select(counts))
            credit[:, column], answered[:, column] = scores[same, 0], (np.diff(counts.indptr) > 0)[same]
        return Tally(np.ones(len(terms)), answered, credit * answered, credit)

    def totals(self, subsets: Bools, sentences: Bools | None = None) -> Tally:
        tally = self.by_sentence(subsets)
        weight = np.ones(len(tally.gold)) if sentences is None else sentences.astype(float)
        return Tally(
            *(counts @ weight for counts in (tally.gold, tally.extracted, tally.correct, tally.recalled))
        )
