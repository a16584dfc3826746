"""Does a set of rules shift the performance class? The test of Pandit et al. (2009)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from ruledsl.arrays import Bools, Floats, Ints
from ruledsl.errors import RuledslError
from ruledsl.statistics.chi_square import ChiSquare, chi_square
from ruledsl.statistics.classes import DIGITS, Bounds, Classes, classify
from ruledsl.statistics.design import Design, Tested

Direction = Literal["up", "down", "mixed", "none"]


class Scores(Protocol):
    def metric(self, name: str, /) -> Floats:
        """One score from 0 to 1 for each subset."""


class Scorer(Protocol):
    """All that the statistics know about a corpus and about how rules are judged on it."""

    def totals(self, subsets: Bools, /) -> Scores:
        """Score each row of a [subset, rule] matrix."""


@dataclass(frozen=True)
class Settings:
    alpha: float
    seed: int
    classes: Classes
    metric: str = "ratio"

    def __post_init__(self) -> None:
        if not 0 < self.alpha < 1:
            raise RuledslError(
                f"--alpha must be above 0 and below 1, not {self.alpha:g}", hint="5% is written 0.05"
            )
        if self.seed < 0:
            raise RuledslError(f"--seed must be 0 or more, not {self.seed}")


@dataclass(frozen=True)
class Shift:
    """How the scores of the subsets with T differ from those without, on one corpus."""

    test: ChiSquare
    bounds: Bounds | None  # None for a given table whose classes are unknown
    mean_with: float | None = None
    mean_without: float | None = None

    @property
    def direction(self) -> Direction | None:
        """Which way T moves the mean class and the mean score; `mixed` if the rows differ in no one way."""
        table = np.array(self.test.table)
        sizes, ranks = table.sum(axis=1), table @ np.arange(table.shape[1])
        if not sizes.all():
            return None
        moves = [ranks[0] * sizes[1] - ranks[1] * sizes[0]]
        if self.mean_with is not None and self.mean_without is not None:
            moves.append(round(self.mean_with - self.mean_without, DIGITS - 2))
        up, down = max(moves) > 0, min(moves) < 0
        if up != down:
            return "up" if up else "down"
        return "mixed" if self.test.chi2 else "none"


def shifts(
    scores: Floats, design: Design, tests: Sequence[Tested], settings: Settings
) -> dict[Tested, Shift]:
    """Run each test, given a score for every subset of the design."""
    if design.kind != "pairs":
        classes, bounds = classify(scores, settings.classes)
        return {tested: _shift(design.subsets, tested, scores, classes, bounds, settings) for tested in tests}
    results = {}
    for tested in tests:
        rows = design.rows[tested]
        classes, bounds = classify(scores[rows], settings.classes)
        results[tested] = _shift(design.subsets[rows], tested, scores[rows], classes, bounds, settings)
    return results


def _shift(
    subsets: Bools, tested: Tested, scores: Floats, classes: Ints, bounds: Bounds, settings: Settings
) -> Shift:
    present = subsets[:, tested].all(axis=1)
    sides = np.flatnonzero(present), np.flatnonzero(~present)
    table = np.array([np.bincount(classes.take(side), minlength=len(bounds) + 1) for side in sides])
    means = (round(float(scores.take(side).mean()), DIGITS) if side.size else None for side in sides)
    return Shift(chi_square(table, settings.alpha, settings.seed), bounds, *means)
