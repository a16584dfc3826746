"""The default selector: a probability for each class, and the answer with the best expected accuracy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import find
from scipy.special import softmax

from ruledsl.arrays import Bools, Floats, Ints
from ruledsl.corpus.knowledge.hierarchy import TOP, Hierarchy, Sparse, sparse
from ruledsl.corpus.knowledge.tables import Knowledge
from ruledsl.ontology.evidence.qualities import PEER, WEAK
from ruledsl.ontology.evidence.readings import Readings
from ruledsl.ontology.selection.calculus import blocks

REPEAT = 0.5  # n equal clues count as n to this power
RARITY = 0.7  # below 1, a clue that points to a rare class is more often wrong
SMALL = 200  # with fewer classes than this, a match with a label is trusted more
LARGE = 1000  # with more classes than this, RARITY is offset
DECAY = 0.75  # a clue counts less for each level below its reading, or subclasses could never lose
RARE = 0.006  # the prior of a class whose members are as often filed under its parent as under itself
NEGLIGIBLE = 0.01  # a probability that is not passed on to similar terms
UNSEEN = 0.002  # added to a class's prior, so that one similar term can't raise a very rare class far
PASSED_OVER = 10  # this many known instances above a class show that people seldom use it
SKIPPED = 3  # and so do this many in its parent, with none in the class
KEPT = 0.4  # the share of a skipped class's members that are still filed under it
SELDOM = 0.015  # the prior below which a class with no known instance is seldom a term's gold class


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


def _shares(hierarchy: Hierarchy) -> Sparse:
    """The accuracy of each answer at or above each class, by the path through that answer."""
    below, above = hierarchy.above.tocoo().coords
    depth = hierarchy.depth.take(above)
    return sparse(below, above, depth / (depth + hierarchy.steps), hierarchy.above.shape)


def _filing(hierarchy: Hierarchy, prior: Floats, initial: Floats, filed: Floats) -> Sparse:
    """For each class, the probabilities that a member is labelled with it or with each ancestor.

    People often file the members of a rare class under a better-known parent. `filed` shows their habits.
    """
    mass = (prior + initial) / 2 @ hierarchy.above
    settled = (initial >= initial.take(hierarchy.parent)) | (hierarchy.parent == TOP)
    stay = np.where(settled, 1, mass / (mass + RARE))
    parent = hierarchy.parent
    stay[(filed @ hierarchy.above == 0) & (filed.take(parent) >= SKIPPED) & (parent != TOP)] *= KEPT
    left, parts = np.ones(len(hierarchy)), []
    for start, above in _ancestors(hierarchy):
        parts.append((start, above, left.take(start) * stay.take(above)))
        left[start] *= 1 - stay.take(above)
    rows, columns, shares = map(np.concatenate, zip(*parts, strict=True))
    return sparse(rows, columns, shares, (len(hierarchy), len(hierarchy)))


def _seldom(hierarchy: Hierarchy, prior: Floats, initial: Floats, filed: Floats) -> Bools:
    """Which classes are seldom used."""
    # Only properties and instances show which classes people use, so a bare taxonomy has none such.
    described = 1 - initial.min() * len(initial)
    return np.asarray((prior @ hierarchy.above < SELDOM * described) & (filed @ hierarchy.above == 0))


def _decay(hierarchy: Hierarchy) -> Sparse:
    """The weight that a reading gives to each class at or below it."""
    above, below = hierarchy.below.tocoo().coords
    levels = np.maximum(hierarchy.depth.take(below) - hierarchy.depth.take(above), 0)
    return sparse(above, below, DECAY**levels, hierarchy.below.shape)


class Decision(NamedTuple):
    """The classes that the posterior selects."""

    classes: Ints  # for each row
    totals: Floats  # each class's probability, summed over the rows that have clues
    likely: Sparse  # for each row, the probabilities that are not negligible


class Posterior:
    """The selector for the setting `posterior`: naive Bayes over the clues.

    A clue is either right, and then the class lies in one of its readings, or it is noise. `filed` counts
    the known instances that people gave each class, and `votes` has what similar terms suggest for each term.
    """

    def __init__(
        self,
        hierarchy: Hierarchy,
        readings: Readings,
        initial: Floats,
        prior: Floats,
        filed: Floats,
        votes: Sparse | None = None,
    ) -> None:
        self.hierarchy, self.prior = hierarchy, prior
        self._likeness = None if votes is None else votes.multiply(1 / (prior + UNSEEN)).tocsr().log1p()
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
        self._passed = passed = hierarchy.above @ filed >= PASSED_OVER
        doubted = (cues["label"] == "NAME-HEAD").to_numpy().take(cue) | passed.take(reading)
        outright &= (initial.take(reading) > initial.min()) | ~doubted
        self._stated = sparse(cue[outright], reading[outright], 1, shape)
        # A class with several parents is a candidate if they all are, so each gives it an equal share.
        child, parent = hierarchy.edges
        share = 1 / np.bincount(child).take(child)
        self._joint = sparse(parent[share < 1], child[share < 1], share[share < 1], hierarchy.above.shape)
        self._label = cues["label"].rank("dense").to_numpy().astype(np.intp)
        self._strong = (cues["tier"] != WEAK).to_numpy()
        self.seldom = _seldom(hierarchy, prior, initial, filed)
        self._shares = _shares(hierarchy)
        self._growth = cues["growth"].to_numpy()
        self._gains, self._filing = _gains(hierarchy), _filing(hierarchy, prior, initial, filed)

    def _weights(self, counts: Sparse) -> Sparse:
        """How much each cue counts in each row, since clues that repeat each other count less."""
        row, cue, count = find(counts)
        group = row * (self._label.max(initial=0) + 1) + self._label.take(cue)
        weight = count**REPEAT
        weight *= np.bincount(group, weight).take(group) ** (self._growth.take(cue) - 1)
        return sparse(row, cue, weight, counts.shape)

    def _scores(self, counts: Sparse, terms: Ints) -> Floats:
        score = (self._weights(counts) @ self._evidence).toarray()
        if self._likeness is not None:
            score += self._likeness[terms].toarray()
        return np.asarray(score + np.log(self.prior))

    def probabilities(self, counts: Sparse, terms: Ints) -> Floats:
        """For each row of counts by cue, the probability that each class is its term's."""
        return np.asarray(softmax(self._scores(counts, terms), axis=1))

    def sides(self, counts: Sparse, terms: Ints, answers: Ints) -> tuple[Floats, Floats]:
        """The probabilities if the class lies within each row's answer, and if it does not."""
        score, inside = self._scores(counts, terms), self.hierarchy.below[answers].toarray() > 0
        first, second = (softmax(np.where(side, score, -1e9), axis=1) for side in (inside, ~inside))
        return first, np.where((answers == TOP)[:, None], first, second)

    def contributions(self, counts: Sparse, terms: Ints, answers: Ints) -> tuple[Ints, Ints, Floats]:
        """Each row and cue, with how much more the cue favours the row's answer than the other classes."""
        inside, outside = self.sides(counts, terms, answers)
        row, cue, weight = find(self._weights(counts))
        evidence = self._evidence[cue].tocoo()
        entry, each = evidence.coords
        lead = np.bincount(entry, evidence.data * (inside - outside)[row.take(entry), each], len(cue))
        return row, cue, weight * lead

    def expected_accuracy(self, probability: Floats) -> Floats:
        """The strict accuracy of each answer, for each row of probabilities. It is exact on a tree."""
        return np.asarray(probability @ self.hierarchy.above @ self._gains + probability @ self._shares)

    def _candidates(self, counts: Sparse) -> Bools:
        """The possible answers: the clues' readings, their ancestors, and common subclasses of those."""
        allowed = (counts @ self._answers).sign()
        return np.asarray((allowed + allowed @ self._joint).toarray() > 0.999)

    def has_strong_clue(self, counts: Sparse, answers: Ints) -> Bools:
        """Whether each row has a clue that is not weak, with a reading in its answer."""
        allowed = (counts.multiply(self._strong) @ self._answers).toarray()
        return np.asarray(allowed[np.arange(len(answers)), answers] > 0)

    def _filed(self, probability: Floats, stated: Bools) -> Floats:
        """The probability of being filed under each class.

        A `stated` class keeps its own members, and those of its subclasses unless it is passed over.
        """
        filed = (probability * ~stated) @ self._filing
        stopped = filed * (stated & ~self._passed) / self._filing.diagonal()
        return np.asarray(probability * stated + filed + stopped - stopped @ self._filing).clip(0)

    def choose(self, counts: Sparse, terms: Ints) -> Decision:
        answers = np.full(counts.shape[0], TOP)
        totals, likely = np.zeros(len(self.hierarchy)), []
        for rows, block in blocks(counts, len(self.hierarchy)):
            probability = self.probabilities(block, terms.take(rows))
            filed = self._filed(probability, (block @ self._stated).toarray() > 0)
            expected = self.expected_accuracy(filed)
            answers[rows] = (expected * self._candidates(block)).round(9).argmax(axis=1)
            totals += filed.sum(axis=0)
            row, each = np.nonzero(probability > NEGLIGIBLE)
            likely.append((rows.take(row), each, probability[row, each]))
        row, each, chance = map(np.concatenate, zip(*likely, strict=True))
        return Decision(answers, totals, sparse(row, each, chance, (len(terms), len(totals))))
