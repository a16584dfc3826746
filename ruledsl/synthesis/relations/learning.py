"""A decision list with its word lists, cut off and given confidences by cross-validation."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import isotonic_regression

from ruledsl.activity import Progress
from ruledsl.arrays import Bools, Floats, Ints, changes
from ruledsl.evaluation.evaluation import Score
from ruledsl.synthesis.induction.search import FOLDS
from ruledsl.synthesis.relations.covering import Covering, GrownRule, PairLabels, by_group
from ruledsl.synthesis.relations.features import FeatureTable, PairFeature
from ruledsl.synthesis.relations.pairs import MentionPairs

# A word is on a relation's list if more than this share of its pairs has the relation, with two wrong added.
GRADES = {"sure": 0.55, "likely": 0.3, "possible": 0.1}
_LIST_DOUBT = 2
_LIST_PARTS = 2 * FOLDS
# The documents that a feature must be seen in, to be on a list and to be a test of its own.
_LISTED_SUPPORT, _SUPPORT = 2, 3
# The wrong facts that are added to a rule's counts. More suit noisy labels, and give fewer, broader rules.
DOUBTS = (8, 24, 72)


class ListedFeature(NamedTuple):
    """A feature with any of the words that speak for a relation. A list has all those of a higher grade."""

    feature: PairFeature
    relation: int
    grade: str
    words: tuple[str, ...]


class FittedList(NamedTuple):
    """Rules fitted to some documents."""

    rules: list[GrownRule]
    columns: list[PairFeature | ListedFeature]
    matches: list[Ints]  # each rule's pairs in all documents, by word lists that were made without each


class Validation(NamedTuple):
    """What cross-validation found for one doubt."""

    f1: float
    doubt: int
    least: float  # rules of this merit or less do harm
    merit: Floats  # of the others, rising
    precision: Floats  # to expect at each


class LearnedRule(NamedTuple):
    relation: int
    tests: list[tuple[PairFeature | ListedFeature, bool]]  # each with whether it is negated
    overrides: list[int]
    confidence: float
    extracted: int  # the facts that it adds to the rules before it
    correct: int
    gain: float
    hits: Ints  # the pairs of the correct ones


class ListLearner:
    """Learns from a table of features. `units` has for each document a number that decides its fold."""

    def __init__(
        self,
        table: FeatureTable,
        features: Sequence[PairFeature],
        labels: PairLabels,
        pairs: MentionPairs,
        units: Ints,
    ) -> None:
        document = pairs.groups["document"].to_numpy()
        self.labels, self._unit, self._place = labels, units.take(document), pairs.places()
        self._forward = pairs.subject < pairs.object
        grouped = by_group(table, labels.group, len(document)).sign()
        support: Ints = by_group(grouped, document, document.max(initial=0) + 1).sign().sum(axis=0)
        listed = np.array([bool(each.role) for each in features], bool) & (support >= _LISTED_SUPPORT)
        plain, words = (support >= _SUPPORT).nonzero()[0].tolist(), listed.nonzero()[0].tolist()
        self._plain, self._features = table[:, plain], [features[i] for i in plain]
        self._words, self._grouped_words = table[:, words], grouped[:, words]
        self._values = np.array([features[i].value for i in words], object)
        kinds = [features[i]._replace(value="") for i in words]
        self._kinds = {kind: np.array([each == kind for each in kinds]) for kind in dict.fromkeys(kinds)}
        self._possible = (
            by_group(sparse.csr_array(labels.fits.astype("f")), labels.group, len(document)).toarray() > 0
        )

    def learn(self, base: Score, floor: float, progress: Progress | None) -> tuple[list[LearnedRule], float]:
        """The rules that raise `base` on unseen documents, and the cross-validated F1."""
        if not self.labels.labelled.any():
            return [], _f1(base)
        # Merit is lower than precision, by much for a small rule.
        least, best, steps = 0.75 * floor, None, len(DOUBTS) + 1
        for step, doubt in enumerate(DOUBTS):
            if progress:
                progress(step, steps)
            trial = self._validate(base, floor, least, doubt)
            if not trial or (best and trial.f1 < best.f1):
                break
            best = trial
        if not best:
            return [], _f1(base)
        everything = np.ones(len(self._unit), bool)
        fit = self._fit(everything, max(least, best.least), best.doubt)
        overrides, rules, total = self._overrides(fit, everything), [], np.zeros(2, int)
        for rule, beaten, pairs in zip(
            fit.rules, overrides, self._added(fit, overrides, everything), strict=True
        ):
            hits, before = pairs[self._right(rule, pairs)], _f1(base, *total)
            total += len(pairs), len(hits)
            tests = [(fit.columns[test.column], test.negated) for test in rule.tests]
            # No count is large enough to show that a rule is always right.
            confidence = min(round(float(np.interp(rule.merit, best.merit, best.precision)), 2), 0.99)
            counts = len(pairs), len(hits), _f1(base, *total) - before
            rules.append(LearnedRule(rule.relation, tests, beaten, confidence, *counts, hits))
        return rules, best.f1

    def _validate(self, base: Score, floor: float, least: float, doubt: int) -> Validation | None:
        """Fit rules without each fold, and try them on it. None if they don't help."""
        rows = []
        for fold in range(FOLDS):
            training = self._unit % FOLDS != fold
            fit = self._fit(training, least, doubt)
            added = self._added(fit, self._overrides(fit, training), ~training)
            for rule, pairs in zip(fit.rules, added, strict=True):
                if len(pairs):
                    rows.append((rule.merit, len(pairs), self._right(rule, pairs).sum()))
        if not rows:
            return None
        merit, number = np.unique([row[0] for row in rows], return_inverse=True)
        extracted, correct = (np.bincount(number, counts) for counts in np.array(rows).T[1:])
        rising = isotonic_regression(correct / extracted, weights=extracted)
        # With one right and one wrong fact added, a few facts give no high confidence.
        sizes = rising.weights.repeat(np.diff(rising.blocks))
        precision = (rising.x * sizes + 1) / (sizes + 2)
        totals = zip(extracted[::-1].cumsum(), correct[::-1].cumsum(), strict=True)
        scores = np.array([_f1(base, *total) for total in totals])[::-1] * (precision >= floor)
        cut = int(scores.argmax())
        if scores[cut] <= _f1(base):
            return None
        return Validation(
            float(scores[cut]), doubt, merit[cut - 1] if cut else 0, merit[cut:], precision[cut:]
        )

    def _lists(self, groups: Bools) -> FeatureTable:
        """For each word, the lists that it is on, going by these groups."""
        words = self._grouped_words.T
        correct, total = (
            words @ (each & groups[:, None]).astype("f") for each in (self.labels.labelled, self._possible)
        )
        share = correct / (total + _LIST_DOUBT) * (total >= _LISTED_SUPPORT)
        lists = [(share > least) & own[:, None] for own in self._kinds.values() for least in GRADES.values()]
        return sparse.csr_array(np.hstack([share[:, :0] > 0, *lists]), dtype=np.float32)

    def _fit(self, training: Bools, least: float, doubt: int) -> FittedList:
        # A list always fits the documents that it came from, so each is tested by lists from the others.
        part = np.where(training, self._unit % (_LIST_PARTS * FOLDS) // FOLDS, -1)
        parts = [(each, (part.take(self.labels.group) == each).nonzero()[0]) for each in np.unique(part)]
        listed = sparse.vstack([self._words[rows] @ self._lists(training & (part != i)) for i, rows in parts])
        order = np.concatenate([rows for _, rows in parts]).argsort()
        lists, relations = self._lists(training).tocsc(), range(self.labels.fits.shape[1])
        words = (tuple(sorted(self._values[each])) for each in np.split(lists.indices, lists.indptr[1:-1]))
        names = product(self._kinds, GRADES, relations)
        found = [ListedFeature(kind, relation, grade, next(words)) for kind, grade, relation in names]
        filled = np.diff(lists.indptr).nonzero()[0]
        table = sparse.hstack([self._plain, listed.tocsr()[order][:, filled].sign()], format="csr")
        columns: list[PairFeature | ListedFeature] = [*self._features, *(found[i] for i in filled)]
        negatable = [each.place != "where" for each in self._features] + [True] * len(filled)
        # A rule that asked for the words of another relation would puzzle its reader.
        wanted = [[True] * len(self._features) + [found[i].relation == r for i in filled] for r in relations]
        search = Covering(
            table, np.array(wanted, bool), np.array(negatable, bool), self.labels, training, doubt
        )
        rules, everything = list(search.rules(least)), np.ones(len(self.labels.group), bool)
        return FittedList(rules, columns, [search.matches(rule, everything) for rule in rules])

    def _right(self, rule: GrownRule, pairs: Ints) -> Bools:
        return self.labels.labelled[:, rule.relation].take(self.labels.group.take(pairs))

    def _overrides(self, fit: FittedList, groups: Bools) -> list[list[int]]:
        """For each rule, the later ones that contradict it in these groups, and are then mostly wrong."""
        overrides: list[list[int]] = [[] for _ in fit.rules]
        if self.labels.reverse is None:
            return overrides
        group = self.labels.group
        first, fact = np.full(
            (2, self._place.max() + 1), -1
        )  # at each place, the first rule and its relation and direction
        for i, (rule, pairs) in enumerate(zip(fit.rules, fit.matches, strict=True)):
            pairs = pairs[groups.take(group.take(pairs))]
            place, own = self._place.take(pairs), 2 * rule.relation + self._forward.take(pairs)
            new = first.take(place) < 0
            clash = ~new & (fact.take(place) != own)
            harm = np.bincount(first.take(place[clash]), 1 - 2 * self._right(rule, pairs[clash]))
            for earlier in (harm > 0).nonzero()[0]:
                overrides[earlier].append(i)
            first[place[new]], fact[place[new]] = i, own[new]
        return overrides

    def _added(self, fit: FittedList, overrides: list[list[int]], groups: Bools) -> list[Ints]:
        """For each rule, a pair for each fact in these groups that it adds to the rules before it."""
        group, covered, added = self.labels.group, self.labels.given | ~groups[:, None], []
        for i, (rule, pairs) in enumerate(zip(fit.rules, fit.matches, strict=False)):
            taken = [self._place.take(fit.matches[j]) for j in range(i) if i in overrides[j]]
            pairs = pairs[~np.isin(self._place.take(pairs), np.concatenate([pairs[:0], *taken]))]
            pairs = pairs[~covered[group.take(pairs), rule.relation]]
            covered[group.take(pairs), rule.relation] = True
            added.append(pairs[changes(group.take(pairs))])
        return added


def _f1(base: Score, extracted: float = 0, correct: float = 0) -> float:
    return float(2 * (base.correct + correct) / (base.gold + base.extracted + extracted))
