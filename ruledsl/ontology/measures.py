"""Scoring learned classes against gold ones: learning accuracy, learning rate and their curves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Floats, Ints, row_keys
from ruledsl.corpus.knowledge.hierarchy import Hierarchy, Sparse
from ruledsl.ontology.learner import Cycle


class Accuracy(NamedTuple):
    """How near a predicted class is to the right one, by four measures."""

    strict: float  # Hahn and Schnattinger's LA, with a class below the right one counted as wrong
    lenient: float  # the same, with such a class counted as right
    jaccard: float  # the share of the two paths' classes that are on both
    exact: float


MEASURES = (*Accuracy._fields, "rate")
STEPS = 20  # that a curve shows before its end


def accuracy(hierarchy: Hierarchy, predicted: int, gold: int) -> Accuracy:
    """The accuracy of one predicted class.

    >>> from ruledsl.corpus.knowledge.hierarchy import ancestry
    >>> parents = {"object": [], "hardware": ["object"], "pc": ["hardware"], "printer": ["hardware"]}
    >>> tree = Hierarchy(*ancestry(parents))
    >>> [accuracy(tree, tree.index[name], tree.index["pc"]).strict for name in ("hardware", "printer")]
    [0.75, 0.6]
    """
    depth, to_gold, to_predicted = hierarchy.depth, hierarchy.distances(gold), hierarchy.distances(predicted)
    if predicted in to_gold:
        share = float(depth[predicted] / (depth[predicted] + to_gold[predicted]))
        return Accuracy(share, share, share, float(predicted == gold))
    shortest = {each for each, distance in to_gold.items() if depth[each] + distance == depth[gold]}
    # The classes at which a shortest path to the gold class parts from every path to the predicted one.
    forks = {
        parent
        for each in shortest - to_predicted.keys()
        for parent in hierarchy.parents[each]
        if parent in to_predicted and depth[parent] + 1 == depth[each]
    } | ({gold} & to_predicted.keys())
    strict, jaccard = max(
        (
            depth[fork] / (depth[fork] + 2 * to_predicted[fork]),
            depth[fork] / (depth[gold] + to_predicted[fork]),
        )
        for fork in forks
    )
    return Accuracy(float(strict), 1.0 if gold in to_predicted else float(strict), float(jaccard), 0.0)


class ClassScorer:
    """A scorer of learned classes. `gold` has the right classes of some terms, by their numbers."""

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
            scores[length >= number] = self.score(
                terms, cycle.select(cycle.counts(step <= number)[terms], terms)
            )
            curve[number] = scores.mean(axis=0)
        return curve | {int(length.max()): self.final(cycle).mean(axis=0)}
