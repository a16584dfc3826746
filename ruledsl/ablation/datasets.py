"""Datasets: what the tests know of a corpus, and how subsets of the rules are scored on it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np
import polars as pl

from ruledsl.ablation.design import MANY_RULES, Tested, around
from ruledsl.activity import Progress
from ruledsl.arrays import NO_INTS, Bools, Floats, Ints
from ruledsl.evaluation.tally import Tally

Unit = Literal["sentence", "document"]
# The most cells of a [subset, rule] matrix that are made only to be scored.
CELLS_AT_ONCE = 2**24


class Scorer(Protocol):
    """Scores the rows of a [subset, rule] matrix. A `sentence` is any part of the data that has counts."""

    def totals(self, subsets: Bools, sentences: Bools | None = None, /) -> Tally:
        """An entry for each subset, over all sentences or the marked ones."""

    def by_sentence(self, subsets: Bools, /) -> Tally:
        """A row for each subset and a column for each sentence."""


# Is given every subset that its scorer will be asked about.
ScorerFactory = Callable[[Bools, Progress], Scorer]


class Redundancy(NamedTuple):
    """Why a set of rules adds nothing to the others."""

    verdict: Literal["never fires", "shadowed", "redundant"]
    because_of: tuple[int, ...] = ()
    sentences: Ints = NO_INTS  # in which a redundant set fires


class RedundancyTest(Protocol):
    """Finds why a set of rules adds nothing on one corpus."""

    def redundancy(self, tested: Tested, unchanged: bool, /) -> Redundancy | None:
        """`unchanged` says that every sentence has the same counts without T."""


@dataclass(frozen=True)
class Dataset:
    """A corpus to test rules on: its name, and a function that makes its `Scorer`.

    Without `redundancy_test`, which is given the scorer and its subsets, verdicts rest on the scores alone.
    """

    name: str
    scorer: ScorerFactory
    match: str | None = None
    redundancy_test: Callable[[Scorer, Bools], RedundancyTest] | None = None
    texts: pl.Series | None = None  # of the sentences, so that repeats count as one piece of evidence
    # Of the sentences, null where unknown. The sentences of a document are one piece of evidence too.
    documents: pl.Series | None = None

    @property
    def unit(self) -> Unit:
        return "sentence" if self.documents is None else "document"


def counts_around(scorer: Scorer, centres: Bools, sentences: Bools | None = None) -> Floats:
    """The totals of the subsets `around` the centres, in [centre, 1 + rule, count].

    A scorer may have a method `around` that gives their tally in this shape, or None, without listing them.
    """
    rules = centres.shape[1]
    if rules > MANY_RULES and hasattr(scorer, "around") and (tally := scorer.around(centres, sentences)):
        return stacked(tally)
    blocks = np.array_split(centres, min(len(centres) * rules**2 // CELLS_AT_ONCE + 1, len(centres)))
    counts = [stacked(scorer.totals(around(block), sentences)) for block in blocks]
    return np.concatenate(counts).reshape(len(centres), 1 + rules, -1)


def without(rules: int, sets: Iterable[Iterable[int]]) -> Bools:
    """For each set, the subset of all the other rules.

    >>> without(3, [(), (0, 2)]).tolist()
    [[True, True, True], [False, True, False]]
    """
    members = [list(each) for each in sets]
    subsets = np.ones((len(members), rules), bool)
    rows = np.arange(len(members)).repeat([len(each) for each in members])
    subsets[rows, [rule for each in members for rule in each]] = False
    return subsets


def stacked(tally: Tally) -> Floats:
    """The four counts along a new last axis, so that tallies can be added and weighted."""
    counts = np.broadcast_arrays(tally.gold, tally.extracted, tally.correct, tally.recalled)
    return np.stack(counts, axis=-1, dtype=np.float64)


def score(counts: Floats, metric: str) -> Floats:
    """The metric of stacked counts."""
    return Tally(*np.moveaxis(counts, -1, 0)).metric(metric)


def share_of(progress: Progress | None, part: int, parts: float) -> Progress:
    """The progress of one of several equal parts of a job."""

    def report(done: float, total: float | None) -> None:
        if progress and total:
            progress(part + done / total, parts)

    return report
