"""Pairs of rules that stand in for each other, or that only work together."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ruledsl import limits
from ruledsl.ablation.classes import DIGITS
from ruledsl.ablation.datasets import without
from ruledsl.arrays import Bools
from ruledsl.evaluation.tally import Tally

# A pair is reported when it accounts for this share of what the lesser of its rules finds.
SHARE = 0.5


@dataclass(frozen=True)
class Interaction:
    """Two rules whose joint effect is not the sum of their own."""

    rules: tuple[str, str]
    kind: Literal["redundant", "cooperating"]
    triples: float  # the labelled triples that either rule finds, or that need both
    delta: float  # the metric with all rules, less the metric without these two


class PairAnalysis:
    """Finds interactions. `subsets` lack no rule, each rule, and each pair with a tested rule."""

    def __init__(self, names: Sequence[str], tested: Collection[int]) -> None:
        self.names = names
        rules = len(names)
        self.affordable = len(tested) * rules * rules <= limits.LISTED_CELLS
        marked = np.isin(np.arange(rules), list(tested)) & self.affordable
        self._first, self._second = np.triu(marked[:, None] | marked, 1).nonzero()
        pairs = zip(self._first.tolist(), self._second.tolist(), strict=True)
        self.subsets: Bools = without(rules, [(), *((rule,) for rule in range(rules)), *pairs])

    def pairs(self, tally: Tally, metric: str) -> tuple[Interaction, ...] | None:
        """The notable pairs, largest first, given the tally of `subsets`. None if there are too many rules.

        They are found in counts of triples, which add up exactly for unrelated rules, as F1 does not.
        """
        if not self.affordable:
            return None
        singles = len(self.names) + 1
        lost, scores = tally.recalled[0] - tally.recalled, tally.metric(metric)
        first, second, both = lost.take(self._first + 1), lost.take(self._second + 1), lost[singles:]
        shared = (both - first - second).round(6)
        # What the lesser rule finds once the other is gone, or else while it is there.
        lesser = np.where(shared > 0, both - np.maximum(first, second), np.minimum(first, second)).round(6)
        notable = np.flatnonzero((lesser > 0) & (np.abs(shared) >= SHARE * np.maximum(lesser, 1)))
        return tuple(
            Interaction(
                (self.names[self._first[pair]], self.names[self._second[pair]]),
                "redundant" if shared[pair] > 0 else "cooperating",
                abs(shared[pair].item()),
                round(float(scores[0] - scores[singles + pair]), DIGITS) + 0.0,
            )
            for pair in sorted(notable.tolist(), key=lambda pair: -abs(shared[pair]))
        )
