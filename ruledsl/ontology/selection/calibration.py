"""Calibration: from the posterior to how often the gold class lies in such an answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ruledsl.arrays import Floats, Ints
from ruledsl.corpus.knowledge.hierarchy import Sparse
from ruledsl.ontology.selection.posterior import Posterior

BOUNDS = (0.6, 0.9)  # of the posterior, between the three grades
RELIABILITY = (0.3, 0.74, 0.96)  # of each grade's answers. benchmarks/concepts.py fits them.
SEVERAL = 8


class Graded(NamedTuple):
    """Some answers, each with the posterior of lying in it, and its grade from 0 to 2."""

    posterior: Floats
    grade: Ints

    def reliability(self, levels: Sequence[float] = RELIABILITY) -> Floats:
        """The probability that each is right. A mere guess is not raised to the lowest level."""
        return np.where(self.posterior < levels[0], self.posterior, np.take(levels, self.grade))


def graded(posterior: Posterior, counts: Sparse, terms: Ints, answers: Ints) -> Graded:
    """A seldom used class gets the lowest grade. The highest takes a strong clue for it, or several clues."""
    inside = posterior.hierarchy.below[answers].multiply(posterior.probabilities(counts, terms)).sum(axis=1)
    is_slight = (counts.sum(axis=1) < SEVERAL) & ~posterior.has_strong_clue(counts, answers)
    highest = np.where(posterior.seldom.take(answers), 0, 2 - is_slight)
    return Graded(np.asarray(inside), np.minimum(np.searchsorted(BOUNDS, inside), highest))


def calibrated(posterior: Posterior, counts: Sparse, terms: Ints, answers: Ints) -> Floats:
    """Each class's probability, scaled so that those within the answer add up to its reliability.

    What an answer loses for being seldom used goes to its parent.
    """
    found = graded(posterior, counts, terms, answers)
    right = found.reliability()
    too_fine = (np.minimum(found.posterior, RELIABILITY[-1]) - right).clip(0) * posterior.seldom.take(answers)
    inside, outside = posterior.sides(counts, terms, answers)
    chance = right[:, None] * inside + (1 - right - too_fine)[:, None] * outside
    chance[np.arange(len(answers)), posterior.hierarchy.parent.take(answers)] += too_fine
    return np.asarray(chance)
