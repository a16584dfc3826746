"""Which rules to remove: the removal that scores best, as far as it holds across folds of the evidence."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ruledsl.ablation.datasets import score
from ruledsl.ablation.design import combinations, every_subset
from ruledsl.ablation.effects import tidy
from ruledsl.ablation.evaluator import Evaluator, KeptRule
from ruledsl.ablation.shapley import EXACT_RULES
from ruledsl.arrays import Bools, Floats, Ints

FOLDS = 5
# A removal must gain in this many of the folds, and in all of them if it gains little.
GAINING_FOLDS = 3
SMALL_GAIN = 0.005
# With up to this many costly rules all their combinations are matched, and then with up to this many
# rules in all every subset is scored.
MATCHED_ONCE = 8
LISTED_RULES = 16
# The search's random starts, and the most pairs of changes that it tries in one round.
RESTARTS = 8
PAIRS = 2000
# Differences of scores below this are rounding.
TOLERANCE = 1e-9


@dataclass(frozen=True)
class Advice:
    """The rules to remove. Scores are means over the corpora; `before` and `after` have each corpus's."""

    remove: tuple[str, ...]
    score_before: float
    score_after: float
    before: tuple[float, ...]
    after: tuple[float, ...]
    no_change: tuple[str, ...]  # those of `remove` that change nothing once the others are gone
    kept: tuple[KeptRule, ...]


class Adviser:
    """Searches for the advice. `units` has each corpus's `units_of`, and a unit is in one fold."""

    def __init__(self, evaluator: Evaluator, units: Sequence[Ints], seed: int) -> None:
        self.evaluator, self.units = evaluator, units
        self._flips = np.eye(len(evaluator.names), dtype=bool)
        self._before = evaluator.scores(evaluator.everything[None])
        size = max(int(each.max(initial=-1)) for each in units) + 1
        self._rng = np.random.default_rng([seed, 7])
        self._shuffled = self._rng.permutation(size)

    def advise(self, is_spare: Callable[[int], bool]) -> Advice:
        """`is_spare` says whether the labels show that others do a rule's work, or keep it from firing."""
        evaluator = self.evaluator
        best = self._best()
        useful = self._confirmed_part(best)
        final = self._without_spare(useful, best, is_spare)
        before, after = self._before[:, 0], evaluator.scores(final[None])[:, 0]
        remove, no_change = (
            tuple(evaluator.names[rule] for rule in gone.nonzero()[0]) for gone in (~final, useful & ~final)
        )
        return Advice(
            remove,
            tidy(before.mean()),
            tidy(after.mean()),
            tuple(before.tolist()),
            tuple(after.tolist()),
            no_change,
            tuple(evaluator.kept(final, ties=False)),
        )

    def _values(self, subsets: Bools) -> tuple[Floats, Bools]:
        """What the search maximises, and which subsets are worse on no corpus. The best are allowed."""
        scores = self.evaluator.scores(subsets)
        loss = np.maximum(self._before - scores, 0).sum(axis=0)
        values, fit = (scores.mean(axis=0) - loss).round(10), loss < TOLERANCE
        # Running examples takes a parser, so at first only the best subsets are checked.
        leaders = (values == values.max()) | (values == values[fit].max(initial=-1))
        if self.evaluator.allowed(subsets[leaders]).all():
            return values, fit
        allowed = self.evaluator.allowed(subsets)
        return np.where(allowed, values, -np.inf), fit & allowed

    def _best(self) -> Bools:
        """The best set that may be advised; of equals, the largest."""
        costly, best, top = self.evaluator.costly, self.evaluator.everything, float(self._before.mean())

        def tried(subsets: Bools) -> Floats:
            nonlocal best, top
            values, fit = self._values(subsets)
            row = np.lexsort((subsets.sum(axis=1), values, fit))[-1]
            if fit[row] and values[row] > top + TOLERANCE:
                best, top = subsets[row], values[row]
            return values

        cheap = costly.sum() <= MATCHED_ONCE
        if len(costly) <= EXACT_RULES or (cheap and len(costly) <= LISTED_RULES):
            tried(every_subset(len(costly)))
            return best
        # Removing one of two copies of a harmful rule gains nothing, so there are small starting sets too.
        starts = [best, costly, ~costly]
        if cheap:
            self.evaluator.match(combinations(len(costly), costly.nonzero()[0].tolist()))
            starts += list(self._rng.random((RESTARTS, len(costly))) < 0.5)
        for start in {each.tobytes(): each for each in starts}.values():
            self._climb(start, tried)
        first, second = np.triu_indices(len(costly), 1)
        # A pair with at most one costly rule needs no matching beyond that of single changes.
        pairs = self._rng.permutation((cheap | ~(costly[first] & costly[second])).nonzero()[0])[:PAIRS]
        changes, centre = self._flips[first[pairs]] ^ self._flips[second[pairs]], ~best
        while (centre != best).any():
            tried(np.vstack([centre := best, best ^ changes]))
            self._climb(best, tried)
        return best

    def _climb(self, centre: Bools, tried: Callable[[Bools], Floats]) -> None:
        """Try each single change, then the best two, three and so on together, until none gains."""
        while True:
            values = tried(np.vstack([centre, centre ^ self._flips]))
            here, around = values[0], values[1:]
            # A removal that changes nothing may uncover a gain; an addition of that kind is of no use.
            promising = (around > here + TOLERANCE) | (centre & (around > here - TOLERANCE))
            if not len(order := promising.nonzero()[0]):
                return
            order = order[np.argsort(-around[order], kind="stable")]
            line = centre ^ np.logical_or.accumulate(self._flips[order], axis=0)
            if (values := tried(line)).max() <= here + TOLERANCE:
                return
            centre = line[values.argmax()]

    def _confirmed_part(self, subset: Bools) -> Bools:
        """Put back each rule whose removal is not confirmed, and all if what is then left out is not."""
        changed = True
        while changed and not subset.all():
            changed = False
            rules = (~subset).nonzero()[0]
            rivals = np.vstack([subset, subset | self._flips[rules]])
            doubtful = ~self._confirmed(rivals)
            order = np.argsort(-self.evaluator.scores(rivals).mean(axis=0)[1:][doubtful], kind="stable")
            for rule in rules[doubtful][order]:
                pair = np.array([subset, subset | self._flips[rule]])
                if not self._confirmed(pair)[0] and self._values(pair[1:])[1][0]:
                    subset, changed = pair[1], True
        everything = self.evaluator.everything
        return subset if self._confirmed(np.array([subset, everything]))[0] else everything

    def _confirmed(self, subsets: Bools) -> Bools:
        """Whether the first subset beats each other one in most folds, and with any one fold left out."""
        counts = self.evaluator.counts(subsets)
        confirmed = np.zeros(len(subsets) - 1, bool)
        for rival in range(1, len(subsets)):
            changes = [each[0] - each[rival] for each in counts]
            folds = self._deal([np.abs(change).max(axis=1, initial=0) > 1e-9 for change in changes])
            alone, left_out = np.zeros((2, FOLDS))
            for each, change, fold in zip(counts, changes, folds, strict=True):
                by_fold = (fold == np.arange(FOLDS)[:, None]) @ change
                total, metric = each[rival].sum(axis=0), self.evaluator.metric
                alone += score(total + by_fold, metric) - score(total, metric)
                left_out += score(total + change.sum(axis=0) - by_fold, metric) - score(total, metric)
            needed = FOLDS if alone.sum() / len(counts) < SMALL_GAIN else GAINING_FOLDS
            confirmed[rival - 1] = (alone > TOLERANCE).sum() >= needed and left_out.min() > TOLERANCE
        return confirmed

    def _deal(self, differing: Sequence[Bools]) -> list[Ints]:
        """Folds with equal shares of the units that matter, so that none is empty by bad luck."""
        matters = np.zeros(len(self._shuffled), bool)
        for units, marks in zip(self.units, differing, strict=True):
            matters[units[marks]] = True
        fold = np.empty(len(matters), np.intp)
        fold[self._shuffled] = matters[self._shuffled].cumsum() % FOLDS
        return [fold.take(units) for units in self.units]

    def _without_spare(self, subset: Bools, best: Bools, is_spare: Callable[[int], bool]) -> Bools:
        """Leave out the rules that are shown to do nothing. Of copies, the first stays.

        A rule that the `best` set needs stays too: it may be idle only because a harmful rule blocks it.
        """
        evaluator, rules = self.evaluator, subset.nonzero()[0][::-1]
        idle = evaluator.same_output(np.vstack([subset, subset & ~self._flips[rules]]))[1:]
        for rule in rules[idle].tolist():
            pairs = [np.array([each, each & ~self._flips[rule]]) for each in (subset, best)]
            rest = pairs[0][1]
            needless = not evaluator.may_guard(rule, rest) if evaluator.costly[rule] else is_spare(rule)
            needless = needless and all(evaluator.same_output(pair)[1] for pair in pairs)
            if needless and evaluator.allowed(rest[None])[0]:
                subset, best = rest, pairs[1][1]
        return subset
