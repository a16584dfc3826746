"""Sequential covering: growing one rule at a time, for the facts that the rules before it leave open."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ruledsl.arrays import Bools, Floats, Ints, changes
from ruledsl.synthesis.relations.features import FeatureTable

MOST_TESTS = 4
MOST_RULES = 400
LEAST_CORRECT = 2
# What a further test costs, in correct facts. It keeps chance out of the rules.
TEST_COST = 0.7
NEGATED_COST = 1.4
LEAST_RISE = 0.03  # in merit, so that a large rule takes no test for the sake of a few facts
# A rule is grown from each of the best few first tests, for multiples of the doubt: a broad one may end best.
_STARTS = ((1, 2), (10, 2), (100, 1))


class Conjunct(NamedTuple):
    column: int
    negated: bool = False


class GrownRule(NamedTuple):
    relation: int
    tests: tuple[Conjunct, ...]
    merit: float


class PairLabels(NamedTuple):
    """What is known of the pairs, which are in the order of their groups."""

    group: Ints  # for each pair
    fits: Bools  # for each pair and relation, whether a rule may relate them
    labelled: Bools  # for each group and relation
    given: Bools  # likewise, the facts that the user's rules give
    reverse: Ints | None  # each group's reverse, if two ids seldom have more than one fact


def by_group(table: FeatureTable, group: Ints, size: int) -> FeatureTable:
    """For each group, how many of its rows have each column."""
    rows = np.arange(len(group))
    return sparse.csr_array((np.ones(len(group), np.float32), (group, rows)), (size, len(group))) @ table


class Covering:
    """The search among the `training` groups.

    `wanted` marks for each relation the columns that its rules may ask for, and `negatable` those that any
    rule may ask to be absent.

    A rule's merit is its precision with `doubt` wrong facts added, so that few facts count for little.
    """

    def __init__(
        self,
        table: FeatureTable,
        wanted: Bools,
        negatable: Bools,
        labels: PairLabels,
        training: Bools,
        doubt: int,
    ) -> None:
        self.labels, self._columns, self._doubt = labels, table.tocsc(), doubt
        self._rise = min(LEAST_RISE, TEST_COST / doubt)
        self._table, self._wanted, self._negatable = table, wanted, negatable
        self._grouped = by_group(table, labels.group, len(training)).sign()
        self._open = np.zeros_like(labels.labelled)
        np.logical_or.at(self._open, labels.group, labels.fits)
        self._open &= training[:, None] & ~labels.given
        self._counts = self._counted(np.arange(len(training)))

    def _passing(self, test: Conjunct, rows: Ints) -> Ints:
        marks, starts = np.zeros(len(self.labels.group), bool), self._columns.indptr
        marks[self._columns.indices[starts[test.column] : starts[test.column + 1]]] = True
        return rows.compress(marks.take(rows) != test.negated)

    def matches(self, rule: GrownRule, among: Bools) -> Ints:
        """Those of the marked pairs that pass the rule's tests."""
        rows = (among & self.labels.fits[:, rule.relation]).nonzero()[0]
        for test in rule.tests:
            rows = self._passing(test, rows)
        return rows

    def rules(self, least: float) -> Iterator[GrownRule]:
        """The rules, best first, down to this merit."""
        best = [self._grow(relation) for relation in range(self._open.shape[1])]
        fresh, count = set(range(len(best))), 0
        while count < MOST_RULES and (rule := max(best, key=lambda each: each.merit)).merit > least:
            # A merit seldom grows as other rules are added, so only the best is grown again.
            if rule.relation not in fresh:
                best[rule.relation] = self._grow(rule.relation)
                fresh.add(rule.relation)
                continue
            yield rule
            self._close(rule)
            fresh, count = set(), count + 1

    def _counted(self, groups: Ints) -> Floats:
        """For each column and relation, the correct facts and all the facts that are open in these groups."""
        weights = np.hstack([self._open[groups] & self.labels.labelled[groups], self._open[groups]])
        counts: Floats = self._grouped[groups].T @ weights.astype("f")
        return counts.T.reshape(2, self._open.shape[1], -1).copy()

    def _close(self, rule: GrownRule) -> None:
        group, reverse = self.labels.group, self.labels.reverse
        groups = np.unique(group.take(self.matches(rule, self._open[group, rule.relation])))
        if reverse is not None:
            groups = np.union1d(groups, reverse.take(groups))
        self._counts -= self._counted(groups)
        self._open[groups, rule.relation if reverse is None else slice(None)] = False
        self._counts += self._counted(groups)

    def _grow(self, relation: int) -> GrownRule:
        correct, total = self._counts[0, relation] * self._wanted[relation], self._counts[1, relation]
        starts = (
            int(column)
            for times, count in _STARTS
            for column in np.argsort(-correct / (total + times * self._doubt), kind="stable")[:count]
            if correct[column] > 0
        )
        empty = GrownRule(relation, (), 0)
        rows = self.matches(empty, self._open[self.labels.group, relation])
        grown = (self._refine(relation, Conjunct(start), rows) for start in dict.fromkeys(starts))
        return max(grown, key=lambda rule: rule.merit, default=empty)

    def _refine(self, relation: int, test: Conjunct, rows: Ints) -> GrownRule:
        """Add tests to a first one while they earn their cost."""
        tests, doubt = [test], self._doubt
        while True:
            rows = self._passing(tests[-1], rows)
            group = self.labels.group.take(rows)
            first = changes(group)
            right = self.labels.labelled[group[first], relation]
            correct, total = int(right.sum()), len(right)
            if len(tests) == MOST_TESTS or correct in (0, total):
                break
            some = every = self._table[rows]
            if total < len(rows):
                # A test keeps a fact if any of its pairs passes, and its negation does unless all pass.
                number = first.cumsum() - 1
                counts = by_group(some, number, total)
                some, every = counts.sign(), counts
                every.data = (counts.data == np.bincount(number).repeat(np.diff(counts.indptr))).astype("f")
            weights = np.column_stack([right, np.ones(total)]).astype(np.float32)
            kept = some.T @ weights
            lost = kept if every is some else every.T @ weights
            merits = np.stack(
                [
                    (kept[:, 0] - TEST_COST) / (kept[:, 1] + doubt),
                    (correct - lost[:, 0] - NEGATED_COST) / (total - lost[:, 1] + doubt),
                ]
            )
            merits *= [self._wanted[relation], self._negatable]
            if merits.max() <= correct / (total + doubt) + self._rise:
                break
            negated, column = divmod(int(merits.argmax()), merits.shape[1])
            tests.append(Conjunct(column, bool(negated)))
        merit = correct / (total + doubt) - (len(tests) - 1) * (
            TEST_COST / 3 / (total + doubt) + self._rise / 2
        )
        return GrownRule(relation, tuple(tests), merit if correct >= LEAST_CORRECT else 0)
