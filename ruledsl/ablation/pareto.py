"""The Pareto front: the rule sets that no other beats on every corpus without having more rules."""

from __future__ import annotations

from functools import lru_cache, reduce

import numpy as np

from ruledsl.ablation.classes import DIGITS
from ruledsl.ablation.design import in_order, sizes_of
from ruledsl.arrays import Bools, Floats, Ints, distinct

# The most sets whose neighbours are tried in one round, and in all.
BREADTH = 64
EXPANSIONS = 2000
# The most sets that are tried with two rules changed, and the most such changes for each.
DOUBLE_EXPANSIONS = 40
DOUBLE_CHANGES = 2000
# So many sets are compared with each other at a time.
BLOCK = 256


def best(scores: Floats, sizes: Ints) -> int:
    """The set with the highest mean in [corpus, set] scores; of equals the smallest, and then the first."""
    mean = scores.mean(axis=0).round(DIGITS - 1)
    top = np.flatnonzero(mean == mean.max())
    return int(top[sizes.take(top).argmin()])


def front(scores: Floats, sizes: Ints) -> list[int]:
    """The non-dominated sets, smallest first. Of sets with one size and equal scores, only the first.

    >>> front(np.array([[0.1, 0.5, 0.5, 0.4, 0.6], [0.3, 0.1, 0.1, 0.1, 0.3]]), np.array([1, 1, 1, 2, 3]))
    [1, 0, 4]
    """
    # Most sets lose to the strongest of their own size or a smaller one.
    total = scores.sum(axis=0)
    leaders = _leaders(total, sizes)
    record = total.take(leaders) == np.maximum.accumulate(total.take(leaders))
    rival = np.zeros(int(sizes.max()) + 1, np.intp)
    rival[sizes.take(leaders)] = leaders[np.maximum.accumulate(record * np.arange(len(leaders)))]
    left = np.union1d(np.flatnonzero((scores > scores[:, rival].take(sizes, axis=1)).any(axis=0)), leaders)
    left = left.take(np.lexsort((-total.take(left), sizes.take(left))))
    found: list[int] = []
    while len(left):
        block, left = left[:BLOCK], left[BLOCK:]
        block = block[~np.triu(_at_least(scores, block, block), 1).any(axis=0)]
        found += block.tolist()
        left = left[~_at_least(scores, block, left).any(axis=0)]
    return found


def _leaders(values: Floats, sizes: Ints) -> Ints:
    """For each size, the first set with the highest value."""
    top = np.full(int(sizes.max()) + 1, -np.inf)
    np.maximum.at(top, sizes, values)
    rows = np.flatnonzero(values == top.take(sizes))
    return rows.take(distinct(sizes.take(rows)))


def _at_least(scores: Floats, first: Ints, second: Ints) -> Bools:
    """[first, second]: whether the one set scores as high as the other on every corpus."""
    marks: Bools = reduce(np.logical_and, (each[first, None] >= each[second] for each in scores))
    return marks


class FrontSearch:
    """A local search for the front, where there are too many sets to score them all.

    Score `batch` and the sets `around` the `centres`, and pass the scores to `advance`, until both are empty.
    `sets` and `scores` hold the front so far, and the best set of each size, from which it may yet grow.
    """

    def __init__(self, costly: Bools, corpora: int, seed: int) -> None:
        rules, self._seed = len(costly), seed
        self.sets: Bools = np.zeros((0, rules), bool)
        self.scores: Floats = np.zeros((corpora, 0))
        self._expanded: set[bytes] = set()
        self._doubly_expanded: set[bytes] = set()
        # Many rules are worth nothing without the merges and links, so one start has all of those.
        self.centres = np.array([np.ones(rules, bool), costly, np.zeros(rules, bool)])
        self.batch: Bools = self.sets

    @property
    def size(self) -> int:
        """The number of sets to score next."""
        return len(self.batch) + self.centres.size + len(self.centres)

    def advance(self, scores: Floats, near: Floats) -> None:
        """Take the scores in [corpus, set] and [corpus, centre, 1 + rule], and choose the next sets."""
        parts = list(map(_greedy_path, self.centres[:3], near[:, :3, 1:].mean(axis=0)))
        centre, column = _contenders(self.centres, near).nonzero()
        sets = self.centres.take(centre, axis=0)
        sets[column > 0, column[column > 0] - 1] ^= True
        self._keep(
            np.concatenate([self.sets, sets, self.batch]),
            np.concatenate([self.scores, near[:, centre, column], scores], axis=1),
        )
        ranked = self.sets[np.lexsort((sizes_of(self.sets), -self.scores.mean(axis=0)))]
        # The leader is followed to the end, so that no single change can improve the recommended set.
        breadth = BREADTH if len(self._expanded) < EXPANSIONS else 0
        self.centres = _fresh(ranked if breadth else ranked[:1], self._expanded, breadth or 1)
        if not len(self.centres):
            done = len(self._doubly_expanded)
            fresh = _fresh(ranked, self._doubly_expanded, min(8, DOUBLE_EXPANSIONS - done))
            parts += map(_doubly_changed, fresh, _double_changes(sets.shape[1], self._seed)[done:])
        self.batch = np.concatenate([sets[:0], *parts])

    def _keep(self, sets: Bools, scores: Floats) -> None:
        rows = in_order(sets)
        sizes, scores = sizes_of(sets).take(rows), scores.take(rows, axis=1)
        kept = np.union1d(front(scores, sizes), _leaders(scores.mean(axis=0).round(DIGITS - 1), sizes))
        self.sets, self.scores = sets.take(rows.take(kept), axis=0), scores.take(kept, axis=1)


def _contenders(centres: Bools, near: Floats) -> Bools:
    """The centres, and their best addition and removal, and any other that beats it on some corpus."""
    marks = np.zeros(near.shape[1:], bool)
    marks[:, 0] = True
    scores, rows = near[:, :, 1:], np.arange(len(centres))
    mean = scores.mean(axis=0).round(DIGITS - 1)
    # Of equals, the first `in_order` counts: it adds the earliest rule, or removes the latest.
    addition = np.where(centres, -np.inf, mean).argmax(axis=1)
    removal = centres.shape[1] - 1 - np.where(centres, mean, -np.inf)[:, ::-1].argmax(axis=1)
    rival = np.where(centres, scores[:, rows, removal, None], scores[:, rows, addition, None])
    marks[:, 1:] = (scores > rival).any(axis=0)
    marks[rows, 1 + addition] = marks[rows, 1 + removal] = True
    return marks


def _greedy_path(centre: Bools, scores: Floats) -> Bools:
    """A set with its best change made, its best two, and so on, to be scored in one batch."""
    turn = np.lexsort((~centre, -scores)).argsort().astype(np.int32)
    path: Bools = centre ^ (turn <= np.arange(len(centre), dtype=np.int32)[:, None])
    return path


@lru_cache(1)
def _double_changes(rules: int, seed: int) -> list[Ints]:
    """The [2, pair] rules of each double expansion. The searches of all folds share them."""
    rng, pairs = np.random.default_rng([seed, 5]), np.array(np.triu_indices(rules, 1))
    return [pairs[:, rng.permutation(pairs.shape[1])[:DOUBLE_CHANGES]] for _ in range(DOUBLE_EXPANSIONS)]


def _doubly_changed(centre: Bools, pairs: Ints) -> Bools:
    """Sets that differ in two rules: swaps, and pairs such as a merge and the rule that needs it."""
    sets = np.tile(centre, (pairs.shape[1], 1))
    sets[np.arange(len(sets)), pairs] ^= True
    return sets


def _fresh(sets: Bools, seen: set[bytes], most: int) -> Bools:
    """The first sets that are not in `seen`, which they then join."""
    chosen = sets[[row for row, each in enumerate(sets) if each.tobytes() not in seen][:most]]
    seen.update(each.tobytes() for each in chosen)
    return chosen
