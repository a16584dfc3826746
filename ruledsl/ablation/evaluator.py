"""Scores of any subsets on all corpora, and which subsets may be offered to the user."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ruledsl.ablation.classes import DIGITS
from ruledsl.ablation.datasets import Dataset, Scorer, counts_around, score, share_of, stacked
from ruledsl.ablation.design import around, combinations, subset_keys
from ruledsl.activity import Progress
from ruledsl.arrays import Bools, Floats
from ruledsl.lazy import lazy

Reason = Literal["fixed", "example", "unchecked example", "wording", "no evidence"]


@dataclass(frozen=True)
class KeptRule:
    """A rule that stays although the scores alone would let it go."""

    rule: str
    reason: Reason
    because_of: tuple[str, ...] = ()  # the rules whose examples need it


@dataclass(eq=False)
class MatchedSubsets:
    """Each corpus's scorer for the combinations of `costly` rules that `subsets` have."""

    scorers: list[Scorer]
    subsets: Bools
    costly: Bools

    @lazy
    def _combinations(self) -> NDArray[Any]:
        return np.unique(subset_keys(self.subsets[:, self.costly]))

    def covers(self, subsets: Bools) -> bool:
        if subsets is self.subsets or len(self._combinations) == 2 ** int(self.costly.sum()):
            return True
        return bool(np.isin(subset_keys(subsets[:, self.costly]), self._combinations).all())


class Evaluator:
    """Scores subsets of the rules on all datasets, and says which may be offered to the user.

    A subset has a column for each of `names`, and also holds the `fixed` rules that are not among those.
    `costly` marks the rules whose combinations a scorer has to match one by one. `order` is that in
    which rules are listed.
    """

    def __init__(
        self,
        names: Sequence[str],
        datasets: Sequence[Dataset],
        metric: str,
        costly: Bools | None = None,
        fixed: Sequence[str] = (),
        order: Sequence[str] = (),
    ) -> None:
        self.names, self.datasets, self.metric, self.fixed = tuple(names), datasets, metric, tuple(fixed)
        self.costly = np.zeros(len(names), bool) if costly is None else costly
        self.all_names = tuple(dict.fromkeys([*names, *fixed]))
        self.order = tuple(order) or self.all_names
        self.everything = np.ones(len(names), bool)
        self.is_fixed = np.isin(self.names, self.fixed)
        self._matched: list[MatchedSubsets] = []

    def match(self, subsets: Bools, progress: Progress | None = None) -> MatchedSubsets:
        """Scorers for these subsets and the full set. The first ones made, and the latest, are reused."""
        if known := next((each for each in self._matched if each.covers(subsets)), None):
            return known
        del self._matched[1:]
        if not self._matched and self.may_match_all(len(np.unique(subset_keys(subsets[:, self.costly])))):
            subsets = combinations(len(self.names), self.costly.nonzero()[0].tolist())
        if not subsets[-1].all():
            subsets = np.vstack([subsets, self.everything])
        scorers = [
            dataset.scorer(subsets, share_of(progress, number, len(self.datasets)))
            for number, dataset in enumerate(self.datasets)
        ]
        self._matched.append(MatchedSubsets(scorers, subsets, self.costly))
        return self._matched[-1]

    def may_match_all(self, wanted: int) -> bool:
        """Whether all combinations of the costly rules take little longer than so many. No search then has to
        match again."""
        return False

    def scores(self, subsets: Bools, sentences: Sequence[Bools] | None = None) -> Floats:
        """[corpus, subset] scores, over all sentences or each corpus's marked ones."""
        marks: Sequence[Bools | None] = sentences or [None] * len(self.datasets)
        tallies = (
            each.totals(subsets, m) for each, m in zip(self.match(subsets).scorers, marks, strict=True)
        )
        return np.array([tally.metric(self.metric) for tally in tallies]).round(DIGITS)

    def scores_around(self, centres: Bools, sentences: Sequence[Bools] | None = None) -> Floats:
        """`scores` of the subsets `around` the centres, in [corpus, centre, 1 + rule]."""
        marks: Sequence[Bools | None] = sentences or [None] * len(self.datasets)
        scorers = self.match(around(centres, self.costly)).scorers
        counts = [counts_around(each, centres, m) for each, m in zip(scorers, marks, strict=True)]
        return score(np.array(counts), self.metric).round(DIGITS)

    def counts(self, subsets: Bools) -> list[Floats]:
        """Each corpus's [subset, sentence, count]."""
        return [stacked(scorer.by_sentence(subsets)) for scorer in self.match(subsets).scorers]

    def named(self, subset: Bools) -> tuple[str, ...]:
        """The rules in a subset, fixed ones included."""
        absent = {self.names[rule] for rule in (~subset).nonzero()[0]}
        return tuple(name for name in self.order if name not in absent)

    def allowed(self, subsets: Bools) -> Bools:
        """Which subsets may be offered."""
        return ~reduce(np.logical_or, self.objections(subsets).values())

    def allowed_around(self, centres: Bools) -> Bools:
        """`allowed` for the subsets `around` the centres, in [centre, 1 + rule]."""
        return self.allowed(around(centres)).reshape(len(centres), -1)

    def objections(self, subsets: Bools) -> dict[Reason, Bools]:
        """For each reason not to offer a subset, the subsets that it applies to."""
        return {"fixed": ~np.logical_and.reduce(subsets[:, self.is_fixed], axis=1)}

    def same_counts(self, subsets: Bools) -> Bools:
        """Which subsets have the first one's counts in every sentence."""
        same = [(np.abs(counts - counts[0]) < 1e-9).all(axis=(1, 2)) for counts in self.counts(subsets)]
        return np.array(reduce(np.logical_and, same))

    def same_output(self, subsets: Bools) -> Bools:
        """Which subsets give what the first gives, as far as that is known."""
        return self.same_counts(subsets)

    def may_guard(self, rule: int, others: Bools) -> bool:
        """Whether a rule that changes nothing here, beside `others`, may prevent errors in other text."""
        return False

    def failing_rules(self, subset: Bools) -> tuple[str, ...]:
        """The rules of a subset whose examples it breaks."""
        return ()

    def kept(self, subset: Bools, ties: bool) -> list[KeptRule]:
        """The fixed rules, and those of a subset that only an objection keeps in it.

        Leaving one out would raise the score or, with `ties`, not lower it.
        """
        rules = subset.nonzero()[0]
        trials = np.vstack([subset, subset & ~np.eye(len(subset), dtype=bool)[rules]])
        gains = (mean := self.scores(trials).mean(axis=0))[1:] - mean[0]
        found = {name: KeptRule(name, "fixed") for name in self.fixed}
        if (tempting := (gains.round(DIGITS - 1) >= 0 if ties else gains.round(DIGITS - 1) > 0)).any():
            trials, rules = trials[1:][tempting], rules[tempting]
            for reason, applies in self.objections(trials).items():
                for rule, trial in zip(rules[applies], trials[applies], strict=True):
                    needing = self.failing_rules(trial) if reason.endswith("example") else ()
                    found.setdefault(self.names[rule], KeptRule(self.names[rule], reason, needing))
        return list(found.values())
