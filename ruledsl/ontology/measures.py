"""Learning accuracy and learning rate, over terms and by step."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Floats, Ints, row_keys
from ruledsl.ontology.accuracy import Accuracy, accuracy
from ruledsl.ontology.hierarchy import Hierarchy, Sparse
from ruledsl.ontology.learner import Cycle

MEASURES = (*Accuracy._fields, "rate")
STEPS = 20  # that a curve shows before its end


class Judge:
    """`gold` has the right classes of some terms, by their numbers."""

    def __init__(self, hierarchy: Hierarchy, gold: Mapping[int, Sequence[int]]) -> None:
        self.hierarchy, self.gold = hierarchy, gold
        self.terms: Ints = np.array(sorted(gold), np.intp)
        answers = list({tuple(classes) for classes in gold.values()})
        numbers = {classes: i for i, classes in enumerate(answers)}
        self._answer = np.array([numbers[tuple(gold[term])] for term in self.terms.tolist()], np.intp)
        self._best = cache(
            lambda predicted, answer: np.max([accuracy(hierarchy, predicted, g) for g in answers[answer]], 0)
        )

    def score(self, terms: Ints, winners: Sparse) -> Floats:
        """MEASURES for each of some terms: the mean over its winners, each against its best gold class."""
        count = np.diff(winners.indptr)
        answer = self._answer.take(self.terms.searchsorted(terms)).repeat(count)
        _, first, same = np.unique(
            row_keys([winners.indices, answer]), return_index=True, return_inverse=True
        )
        scores = np.array([*map(self._best, winners.indices[first].tolist(), answer[first].tolist())])
        means = np.add.reduceat(scores[same], winners.indptr[:-1]) / count[:, None]
        return np.column_stack([means, self.hierarchy.extent(winners)])

    def strict(self, term: int, predicted: int) -> float:
        return float(self._best(predicted, int(self._answer[self.terms.searchsorted(term)]))[0])

    def final(self, cycle: Cycle) -> Floats:
        return self.score(self.terms, cycle.winners[self.terms])

    def curve(self, cycle: Cycle, mentions: pl.DataFrame) -> dict[int, Floats]:
        """The mean MEASURES after each number of sentences. A term with fewer keeps its last values."""
        keys = ["term", "place"]
        steps = pl.concat([cycle.clues.select(keys), mentions.select(keys)]).unique()
        steps = steps.with_columns(step=col("place").rank("ordinal").over("term"))
        step = cycle.clues.select(keys).join(steps, on=keys, maintain_order="left")["step"].to_numpy()
        length = np.bincount(steps["term"].to_numpy(), minlength=cycle.terms).take(self.terms)
        scores, curve = np.zeros((len(self.terms), len(MEASURES))), {}
        for number in range(min(int(length.max()), STEPS) + 1):
            terms = self.terms[length >= number]
            scores[length >= number] = self.score(terms, cycle.select(cycle.counts(step <= number)[terms]))
            curve[number] = scores.mean(axis=0)
        return curve | {int(length.max()): self.final(cycle).mean(axis=0)}
