"""The paper's quality calculus: counting each hypothesis's labels, and selecting by those counts."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl

from ruledsl.arrays import Floats, Ints
from ruledsl.corpus.knowledge.hierarchy import TOP, Hierarchy, Sparse, sparse
from ruledsl.ontology.evidence.qualities import WEAK
from ruledsl.ontology.evidence.readings import Readings

LABELS = ("tier 1", "tier 2", "tier 3", "M-DEDUCED", "SUPPORTED", "C-SUPPORTED", "ADD-FILLER", "INCONSISTENT")
_CELLS = 500_000  # of a dense block of terms by classes


def blocks(counts: Sparse, classes: int) -> Iterator[tuple[Ints, Sparse]]:
    """The rows that have clues, with their numbers. A few at a time, to bound the memory."""
    rows, step = np.flatnonzero(np.diff(counts.indptr)), max(1, _CELLS // classes)
    for start in range(0, max(len(rows), 1), step):
        yield rows[start : start + step], counts[rows[start : start + step]]


class Calculus:
    """The selector for the settings `none`, `threshold` and `credibility`.

    Its methods take `counts`: a row for each term, or step of one, with its number of clues for each cue.
    """

    def __init__(self, hierarchy: Hierarchy, readings: Readings) -> None:
        self.hierarchy = hierarchy
        self.tier = readings.cues["tier"].to_numpy()
        self._crossed = readings.cues["crossed"].to_numpy()
        self._rows = readings.rows.filter("exact", self.tier.take(readings.rows["cue"].to_numpy()) != WEAK)
        self.named = self._marks(self._rows)
        self.explained = (self.named @ hierarchy.below).sign()

    def _marks(self, rows: pl.DataFrame) -> Sparse:
        marks: Sparse = sparse(rows["cue"], rows["reading"], 1, (len(self.tier), len(self.hierarchy))).sign()
        return marks

    @cached_property
    def _labels(self) -> dict[str, Sparse]:
        """For each label that is counted clue by clue, the hypotheses that each cue gives it to."""
        unfilled = (self._marks(self._rows.filter(filled=False)) @ self.hierarchy.below).sign()
        return {
            **{f"tier {n}": self.explained.multiply((self.tier == n)[:, None]).tocsr() for n in (1, 2, 3)},
            "SUPPORTED": self._marks(self._rows.filter("supported")),
            "C-SUPPORTED": self.explained.multiply(self._crossed[:, None]).tocsr(),
            "ADD-FILLER": self.explained - unfilled,
        }

    def labels(self, counts: Sparse) -> dict[str, Floats]:
        """Each label's count for each row and class. INCONSISTENT counts the clues left unexplained."""
        found = {name: (counts @ marks).toarray() for name, marks in self._labels.items()}
        repeats = np.maximum((counts @ self.named).toarray() - 1, 0)
        repeats[:, TOP] = 0
        explained = found["tier 1"] + found["tier 2"] + found["tier 3"]
        total = counts @ (self.tier != WEAK).astype(float)
        return found | {
            "M-DEDUCED": repeats @ self.hierarchy.below,
            "INCONSISTENT": total[:, None] - explained,
        }

    def winners(self, counts: Sparse, setting: str) -> Sparse:
        """The hypotheses with the greatest key, or the top class where there is none."""
        empty = np.flatnonzero(np.diff(counts.indptr) == 0)
        parts = [(empty, np.full(len(empty), TOP))]
        for rows, block in blocks(counts, len(self.hierarchy)):
            alive = (block @ self.named).toarray() > 0
            alive[:, TOP] |= ~alive.any(axis=1)
            for key in _key(self.labels(block), setting):
                key = np.where(alive, key, -np.inf)
                alive &= key == key.max(axis=1, keepdims=True)
            row, winner = alive.nonzero()
            parts.append((rows.take(row), winner))
        row, winner = map(np.concatenate, zip(*parts, strict=True))
        return sparse(row, winner, 1, (counts.shape[0], len(self.hierarchy)))


def _key(labels: dict[str, Floats], setting: str) -> list[Floats]:
    """What a setting compares hypotheses by, the most important first."""
    if setting == "none":
        return [-labels["INCONSISTENT"]]
    tiers = [labels[f"tier {n}"] for n in (1, 2, 3)]
    if setting == "threshold":
        return tiers
    return [*tiers, labels["M-DEDUCED"], labels["SUPPORTED"] + labels["C-SUPPORTED"], -labels["ADD-FILLER"]]
