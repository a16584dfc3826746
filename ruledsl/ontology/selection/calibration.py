"""Calibration: from the posterior, which is too sure of itself, to how often such an answer is right."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from ruledsl.arrays import Floats, Ints
from ruledsl.corpus.knowledge.hierarchy import Sparse
from ruledsl.ontology.selection.posterior import Posterior

# Of a logistic regression on the last two `grounds`. benchmarks/concepts.py fits them.
WEIGHTS = (-2.0, 2.4, 3.2)


def grounds(posterior: Posterior, counts: Sparse, terms: Ints, answers: Ints) -> Floats:
    """For each row, three probabilities of lying in its answer.

    They are the posterior, the posterior without the weak clues, which repeat each other, and the probability
    that people would file the term there, which is lower for a rare class.
    """
    full = posterior.probabilities(counts, terms)
    strong = posterior.probabilities(counts.multiply(posterior.strong).tocsr(), terms)
    inside = posterior.hierarchy.below[answers]
    return np.column_stack([inside.multiply(p).sum(axis=1) for p in (full, strong, full @ posterior.filing)])


def reliability(found: Floats, weights: Sequence[float] = WEIGHTS) -> Floats:
    """The probability that an answer with these `grounds` is right. It is never above the full posterior."""
    return np.asarray(np.minimum(found[:, 0], expit(weights[0] + found[:, 1:] @ weights[1:])))


def calibrated(posterior: Posterior, counts: Sparse, terms: Ints, answers: Ints) -> Floats:
    """Each class's probability, scaled so that those within the answer add up to its reliability."""
    right = reliability(grounds(posterior, counts, terms, answers))[:, None]
    inside, outside = posterior.sides(counts, terms, answers)
    return np.asarray(right * inside + (1 - right) * outside)
