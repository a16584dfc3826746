"""The default selector: a probability for each class, and the answer with the best expected accuracy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ruledsl.arrays import Bools, Floats, Ints
from ruledsl.ontology.evidence.qualities import PEER, WEAK
from ruledsl.ontology.evidence.readings import Readings
from ruledsl.ontology.knowledge.hierarchy import TOP, Hierarchy, Sparse, sparse
from ruledsl.ontology.knowledge.tables import Knowledge
from ruledsl.ontology.selection.calculus import blocks

REPEAT = 0.5  # n equal clues count as n to this power
RARITY = 0.7  # below 1, a clue that points to a rare class is more often wrong
SMALL = 200  # with fewer classes than this, a match with a label is trusted more
LARGE = 1000  # with more classes than this, RARITY is offset
DECAY = 0.75  # a clue counts less for each level below its reading, or subclasses could never lose
RARE = 0.006  # the prior of a class whose members are as often filed under its parent as under itself
PASSED_OVER = 10  # this many known instances above a class show that people do not use it


def initial_prior(knowledge: Knowledge, types: Ints) -> Floats:
    """The class prior before any text. It favours classes with many properties and instances."""
    domains, ranges, instances = (
        np.bincount(classes[classes > TOP], minlength=len(knowledge.hierarchy))
        for classes in (
            knowledge.properties["domain"].to_numpy(),
            knowledge.properties["range"].to_numpy(),
            types,
        )
    )
    weight = 0.5 + domains**1.25 + 2 * ranges**1.25 + 2 * np.sqrt(instances)
    return np.asarray(weight / weight.sum())


def passed_over(hierarchy: Hierarchy, types: Ints) -> Bools:
    """Which classes the known instances pass over: many have a type above them. `types` are theirs."""
    return np.asarray(
        hierarchy.above @ np.bincount(types[types > TOP], minlength=len(hierarchy)) >= PASSED_OVER
    )


def _ancestors(hierarchy: Hierarchy) -> Iterator[tuple[Ints, Ints]]:
    """All classes beside themselves, then beside their parents, and so on up to the top."""
    start = above = np.arange(len(hierarchy))
    while len(start):
        yield start, above
        start, above = start[above != TOP], hierarchy.parent.take(above[above != TOP])


def _gains(hierarchy: Hierarchy) -> Sparse:
    """What the probability of lying in each class adds to the accuracy of each answer below it.

    An answer at depth d that parts from the right class at depth k scores k / (2d - k).
    """
    answer, above = map(np.concatenate, zip(*_ancestors(hierarchy), strict=True))
    d, k = hierarchy.depth.take(answer), hierarchy.depth.take(above)
    gain = np.where(k < d, k / (2 * d - k), 0) - (k - 1) / (2 * d - k + 1)
    return sparse(above, answer, gain, (len(hierarchy), len(hierarchy)))


def _filing(hierarchy: Hierarchy, prior: Floats, initial: Floats) -> Sparse:
    """For each class, the probabilities that a member is labelled with it or with each ancestor.

    People often file the members of a rare class under a better-known parent.
    """
    mass = (prior + initial) / 2 @ hierarchy.above
    settled = (initial >= initial.take(hierarchy.parent)) | (hierarchy.parent == TOP)
    stay = np.where(settled, 1, mass / (mass + RARE))
    left, parts = np.ones(len(hierarchy)), []
    for start, above in _ancestors(hierarchy):
        parts.append((start, above, left.take(start) * stay.take(above)))
        left[start] *= 1 - stay.take(above)
    rows, columns, shares = map(np.concatenate, zip(*parts, strict=True))
    return sparse(rows, columns, shares, (len(hierarchy), len(hierarchy)))


def _decay(hierarchy: Hierarchy) -> Sparse:
    """The weight that a reading gives to each class at or below it."""
    above, below = hierarchy.below.tocoo().coords
    levels = np.maximum(hierarchy.depth.take(below) - hierarchy.depth.take(above), 0)
    return sparse(above, below, DECAY**levels, hierarchy.below.shape)


class Decision(NamedTuple):
    """The classes that the posterior selects."""

    classes: Ints  # for each row
    confidence: Floats  # the probability of lying in that class
    totals: Floats  # each class's probability, summed over the rows that have clues


class Posterior:
    """The selector for the setting `posterior`: naive Bayes over the clues.

    A clue is either right, and then the class lies in one of its readings, or it is noise.
    """

    def __init__(
        self, hierarchy: Hierarchy, readings: Readings, initial: Floats, prior: Floats, passed: Bools
    ) -> None:
        self.hierarchy, self.prior = hierarchy, prior
        cues, rows = readings.cues, readings.rows
        cue, reading, weight = (rows[name].to_numpy() for name in ("cue", "reading", "weight"))
        shape = (len(cues), len(hierarchy))
        # The fewer the classes, the less often a word is a label by chance. A guess gains nothing by that.
        exact = rows["exact"].to_numpy()
        firm = ((cues["tier"] != WEAK) | (cues["kind"] == PEER)).to_numpy().take(cue) & exact
        odds = cues["odds"].to_numpy().take(cue) * weight * np.where(firm, max(1, SMALL / len(hierarchy)), 1)
        # The top class as a reading raises every class alike, which only dilutes the other readings.
        odds = odds / (1 + np.bincount(cue, odds * (reading == TOP), len(cues)).take(cue))
        odds = odds / (initial @ hierarchy.above).take(reading) ** RARITY
        # In a very large ontology every class is rare, which is no reason to doubt a clue.
        odds = odds * max(1, len(hierarchy) / LARGE) ** (1 - RARITY)
        real = reading != TOP
        ratio = sparse(cue[real], reading[real], odds[real], shape) @ _decay(hierarchy)
        self._evidence = ratio.log1p().multiply(cues["strength"].to_numpy()[:, None]).tocsr()
        self._answers = sparse(cue, reading, 1, shape) @ hierarchy.above
        # A class that the text names outright is exempt from `_filing`. The exception is a class with no
        # property or instance, if only the term's last word names it ("Markov model") or it is passed over.
        outright = ((cues["tier"] == 1) & (cues["odds"] > 1)).to_numpy().take(cue) & exact
        doubted = (cues["label"] == "NAME-HEAD").to_numpy().take(cue) | passed.take(reading)
        outright &= (initial.take(reading) > initial.min()) | ~doubted
        self._stated = sparse(cue[outright], reading[outright], 1, shape)
        # A class with several parents is a candidate if they all are, so each gives it an equal share.
        child, parent = hierarchy.edges
        share = 1 / np.bincount(child).take(child)
        self._joint = sparse(parent[share < 1], child[share < 1], share[share < 1], hierarchy.above.shape)
        self._label = cues["label"].rank("dense").to_numpy().astype(np.intp)
        self._growth = cues["growth"].to_numpy()
        self._gains, self._filing = _gains(hierarchy), _filing(hierarchy, prior, initial)

    def probabilities(self, counts: Sparse) -> Floats:
        """For each row of counts by cue, the probability that each class is the right one."""
        entries = counts.tocoo()
        row, cue = entries.coords
        group = row * (self._label.max(initial=0) + 1) + self._label.take(cue)
        weight = entries.data**REPEAT
        weight *= np.bincount(group, weight).take(group) ** (self._growth.take(cue) - 1)
        score = (sparse(row, cue, weight, counts.shape) @ self._evidence).toarray()
        odds = np.exp(score - score.max(axis=1, keepdims=True)) * self.prior
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def expected_accuracy(self, probability: Floats) -> Floats:
        """The strict accuracy of each answer, for each row of probabilities. It is exact on a tree."""
        depth, above = self.hierarchy.depth, self.hierarchy.above
        return np.asarray(probability @ above @ self._gains + (probability / depth) @ above * depth)

    def _candidates(self, counts: Sparse) -> Bools:
        """The possible answers: the clues' readings, their ancestors, and common subclasses of those."""
        allowed = (counts @ self._answers).sign()
        return np.asarray((allowed + allowed @ self._joint).toarray() > 0.999)

    def choose(self, counts: Sparse) -> Decision:
        answers, confidences = np.full(counts.shape[0], TOP), np.ones(counts.shape[0])
        totals = np.zeros(len(self.hierarchy))
        for rows, block in blocks(counts, len(self.hierarchy)):
            probability = self.probabilities(block)
            stated = probability * ((block @ self._stated).toarray() > 0)
            filed = stated + (probability - stated) @ self._filing
            expected = self.expected_accuracy(filed)
            answers[rows] = answer = (expected * self._candidates(block)).round(9).argmax(axis=1)
            confidences[rows] = self.hierarchy.below[answer].multiply(probability).sum(axis=1)
            totals += filed.sum(axis=0)
        return Decision(answers, confidences, totals)
