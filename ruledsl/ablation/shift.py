"""Does a set of rules shift the performance class? The test of Pandit et al. (2009)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ruledsl.ablation.chi_square import THIN, ChiSquare, chi_square, untested
from ruledsl.ablation.classes import DIGITS, NEARLY_ALL, PAPER_BOUNDS, Bounds, classify
from ruledsl.ablation.design import Design, Tested
from ruledsl.ablation.options import SignificanceOptions
from ruledsl.arrays import Floats, Ints

Direction = Literal["up", "down", "mixed", "none"]

# The scores of the subsets are also counted in this many equal bins from 0 to 1, for drawing.
BINS = 100


@dataclass(frozen=True)
class Shift:
    """How the scores of the subsets with T differ from those without, on one corpus."""

    test: ChiSquare
    bounds: Bounds | None  # None for a given table whose classes are unknown
    mean_with: float | None = None
    mean_without: float | None = None
    histogram: list[list[int]] | None = None  # the subsets with T and those without, in BINS bins
    adapted: bool = False  # whether quartiles took the place of the paper's classes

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
    scores: Floats, design: Design, tests: Sequence[Tested], options: SignificanceOptions
) -> dict[Tested, Shift]:
    """Run each test, given a score for every subset of the design."""
    whole = None if design.kind == "pairs" else _Sample(scores, options)
    results = {}
    for tested in tests:
        if whole is None:
            results[tested] = _Sample(scores[design.rows[tested]], options).shift(_first_half)
        elif design.kind == "all":
            results[tested] = whole.shift(partial(_containing, tested))
        else:
            results[tested] = whole.shift(partial(np.compress, design.subsets[:, tested].all(axis=1)))
    return results


def _first_half(values: NDArray[Any]) -> NDArray[Any]:
    return values[: len(values) // 2]


def _containing(tested: Tested, values: NDArray[Any]) -> NDArray[Any]:
    """Among all subsets in order, those with a rule are every other run, so no row has to be read."""
    for rule in reversed(tested):
        values = values.reshape(-1, 2, 2**rule)[:, 1].ravel()
    return values


class _Sample:
    """The subsets that a test counts, each in a cell for its class and its bin."""

    def __init__(self, scores: Floats, options: SignificanceOptions) -> None:
        self.scores, self.options = scores, options
        classes, self.bounds = classify(scores, options.bounds)
        self.cells = classes * BINS + np.minimum((scores * BINS).round(DIGITS - 2).astype(np.intp), BINS - 1)
        self.counts, self.total = self._count(self.cells), float(scores.sum())

    def _count(self, cells: Ints) -> Ints:
        return np.bincount(cells, minlength=(len(self.bounds) + 1) * BINS).reshape(-1, BINS)

    def shift(self, with_t: Callable[[NDArray[Any]], NDArray[Any]]) -> Shift:
        """`with_t` picks out the values of the subsets that contain T."""
        present, total = self._count(with_t(self.cells)), float(with_t(self.scores).sum())
        sides = np.array([present, self.counts - present])
        mean_with, mean_without = (
            round(total / size, DIGITS) + 0.0 if size else None
            for total, size in zip((total, self.total - total), sides.sum(axis=(1, 2)).tolist(), strict=True)
        )
        table, options = sides.sum(axis=2), self.options
        # A handful of subsets outside one class can't show even the largest shift.
        outside = table.sum() - table.sum(axis=0).max()
        testable = outside >= 2 * THIN or outside > (1 - NEARLY_ALL) * table.sum()
        test = chi_square(table, options.alpha, options.seed) if testable else untested(table)
        adapted = options.bounds == "auto" and self.bounds != PAPER_BOUNDS
        return Shift(test, self.bounds, mean_with, mean_without, sides.sum(axis=1).tolist(), adapted)
