"""The counts behind every score, and the figures that follow from them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruledsl.arrays import Floats
from ruledsl.errors import RuledslError

METRICS = ("ratio", "precision", "f1")

Counts = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Tally:
    """Counts that broadcast together: one of each, or one for each sentence, subset or resample.

    >>> Tally.of(gold=4, extracted=0, correct=0).figures()
    {'ratio': 0.0, 'precision': None, 'f1': 0.0}
    """

    gold: Counts  # labelled triples
    extracted: Counts  # extractions, those that are equal under the match mode counted once
    correct: Counts  # the credit towards precision
    recalled: Counts  # the credit towards the ratio; it differs only in a mode with partial credit

    @classmethod
    def of(cls, gold: Counts | int, extracted: Counts | int, correct: Counts | int) -> Tally:
        """The tally of extractions that are paired one to one with labelled triples."""
        return cls(np.asarray(gold), np.asarray(extracted), np.asarray(correct), np.asarray(correct))

    def entry(self, index: int) -> Tally:
        """One of the tallies that share a number of labelled triples."""
        return Tally(self.gold, *(each[index] for each in (self.extracted, self.correct, self.recalled)))

    def metric(self, name: str) -> Floats:
        """One of METRICS in the counts' common shape, and 0 where it is undefined."""
        name = checked_metric(name)
        gold, extracted, correct, recalled = np.broadcast_arrays(
            self.gold, self.extracted, self.correct, self.recalled
        )
        if name == "ratio":
            return _share(recalled, gold)
        if name == "precision":
            return _share(correct, extracted)
        # 2PR / (P + R) with one division, so that equal fractions give equal floats.
        credit = correct.astype(np.float64)
        return _share(2 * credit * recalled, credit * gold + recalled.astype(np.float64) * extracted)

    def figures(self) -> dict[str, float | None]:
        """METRICS as they are reported, None where undefined, for a tally of single counts."""
        wholes = (self.gold, self.extracted, self.gold + self.extracted)
        return {
            name: self.metric(name).item() if whole else None
            for name, whole in zip(METRICS, wholes, strict=True)
        }


def checked_metric(name: str) -> str:
    """One of METRICS, from its name in any letter case. `recall` is the ratio."""
    if (name := name.lower()) not in (*METRICS, "recall"):
        raise RuledslError(f"unknown metric `{name}`", hint=f"the metrics are {', '.join(METRICS)}")
    return "ratio" if name == "recall" else name


def _share(part: Counts, whole: Counts) -> Floats:
    shares = np.zeros(np.shape(part))
    np.divide(part, whole, out=shares, where=whole != 0)
    return shares
