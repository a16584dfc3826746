"""The charts. Those that a page has one of for each rule are only measured here, and drawn by a template."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from math import ceil
from typing import Any, NamedTuple

from markupsafe import Markup
from matplotlib.ticker import MaxNLocator

from ruledsl.ablation.effects import Effect
from ruledsl.ablation.selection import ScoredSet, Selection
from ruledsl.ablation.shift import BINS, Shift
from ruledsl.render.html import svg
from ruledsl.render.text.prose import metric_name

# Labels on an axis are at least this share of it apart.
APART = 0.09


class Axis(NamedTuple):
    """The scale that all rows of a forest plot share."""

    low: float
    high: float
    ticks: list[float]

    @classmethod
    def of(cls, effects: Iterable[Effect]) -> Axis:
        values = [0.0, *(value for each in effects for value in (each.delta, *(each.interval or ())))]
        margin = (max(values) - min(values)) * 0.08 or 0.1
        low, high = min(values) - margin, max(values) + margin
        ticks = MaxNLocator(5, steps=[1, 2, 5]).tick_values(low, high)
        inner = (tick for tick in ticks if low + margin / 2 <= tick <= high - margin / 2)
        return cls(low, high, [round(float(tick), 9) + 0.0 for tick in inner])

    def at(self, value: float) -> str:
        return f"{(value - self.low) / (self.high - self.low):.1%}"


class Histograms(NamedTuple):
    """Two histograms on one axis. Positions and heights run from 0 to 1."""

    bars: list[list[tuple[float, float, float]]]  # with T and without: left, width and height
    bounds: list[float]
    labels: list[tuple[float, str]]
    peak: float  # the share of a row's subsets that a bar of full height stands for


def spread(shift: Shift) -> Histograms:
    """The scores of the subsets, or for a given table their classes."""
    if shift.histogram and shift.bounds is not None:
        used = max(i for row in shift.histogram for i, count in enumerate(row) if count) + 1
        # The axis stops soon after the highest score, but always shows a bound.
        bins = min(BINS, 10 * ceil(max(used, BINS * min(shift.bounds, default=0) + 1) / 10))
        rows, top, gap = [row[:bins] for row in shift.histogram], bins / BINS, 0.05
        marks = [(bound / top, f"{bound:.3g}") for bound in shift.bounds if bound < top]
        bounds, marks = [at for at, _ in marks], [(0, "0"), *marks, (1, f"{top:g}")]
    else:
        rows, gap = shift.test.table, 0.2
        bins = len(rows[0])
        bounds = [i / bins for i in range(1, bins)]
        marks = [((i + 0.5) / bins, label) for i, label in enumerate(class_names(shift))]
    shares = [[count / (sum(row) or 1) for count in row] for row in rows]
    peak = max(map(max, shares)) or 1
    bars = [
        [((i + gap) / bins, (1 - 2 * gap) / bins, share / peak) for i, share in enumerate(row) if share]
        for row in shares
    ]
    labels = marks[:1]
    for at, label in marks[1:]:
        if at - labels[-1][0] >= max(APART, len(label) * 0.02):
            labels.append((at, label))
    return Histograms(bars, bounds, labels, peak)


def class_names(shift: Shift) -> list[str]:
    if shift.bounds is None:
        return [f"class {number + 1}" for number in range(len(shift.test.table[0]))]
    return [f"{low:.3g}–{high:.3g}" for low, high in pairwise((0, *shift.bounds, 1))]


def leaders(result: Selection[Any]) -> list[ScoredSet]:
    """The set of the front with the best mean at each size."""
    best = {each.size: each for each in sorted(result.front, key=lambda each: each.mean)}
    best[result.recommended.size] = result.recommended
    return [best[size] for size in sorted(best)]


def front(result: Selection[Any]) -> Markup:
    metric, several = metric_name(result.metric), len(result.corpora) > 1
    line, chosen, everything = leaders(result), result.recommended, result.everything
    sizes = [each.size for each in line]
    with svg.drawing(4.9, 3.9) as figure:
        axes = figure.subplots()
        axes.plot(sizes, [each.mean for each in line], "o-", color=svg.BLUE, ms=4, label="best of its size")
        if others := sorted({(each.size, round(each.mean, 3)) for each in set(result.front) - set(line)}):
            axes.plot(
                *zip(*others, strict=True), "o", color=svg.GREY, mfc="none", ms=4, label="also unbeaten"
            )
        points = [("recommended", chosen, chosen.mean, "*", 15, svg.ORANGE)]
        points.append(("all rules", everything, everything.mean, "s", 6, svg.INK))
        if result.estimate:
            points.append(("cross-validated", chosen, result.estimate.mean, "x", 7, svg.INK))
        for label, candidate, mean, marker, size, colour in points:
            axes.plot(candidate.size, mean, marker, ms=size, color=colour, label=label)
        axes.set(xlabel="number of rules", ylabel=f"{'mean ' * several}{metric}")
        axes.set_xlim(0, everything.size * 1.04 + 0.3)
        axes.set_ylim(0, max(chosen.mean, result.estimate.mean if result.estimate else 0) * 1.1)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5]))
        axes.grid(axis="y")
        figure.legend(loc="outside lower center", ncols=3, fontsize=9, columnspacing=1, handletextpad=0.3)
        return svg.inline(figure, f"The best {metric} for each number of rules; the table has the figures")
