"""The Pareto front: the rule sets that no other beats on every corpus without having more rules."""

from __future__ import annotations

import numpy as np

from ruledsl.ablation.classes import DIGITS
from ruledsl.ablation.design import in_order
from ruledsl.arrays import Bools, Floats, Ints

# The most sets whose neighbours are tried in one round, and in all.
BREADTH = 64
EXPANSIONS = 2000
# The most sets that are tried with two rules changed, and the most such changes for each.
DOUBLE_EXPANSIONS = 40
DOUBLE_CHANGES = 2000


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
    found: list[int] = []
    for size in np.bincount(sizes).nonzero()[0]:
        left = np.flatnonzero(sizes == size)
        # The strongest sets rule out the most, so they go first.
        for row in sorted(found, key=lambda row: -scores[:, row].sum()):
            left = _better_somewhere(scores, left, row)
            if not len(left):
                break
        while len(left):
            found.append(int(left[scores.take(left, axis=1).sum(axis=0).argmax()]))
            left = _better_somewhere(scores, left, found[-1])
    return found


def _better_somewhere(scores: Floats, rows: Ints, rival: int) -> Ints:
    return rows.compress((scores.take(rows, axis=1) > scores[:, rival, None]).any(axis=0))


class FrontSearch:
    """A local search for the front, where there are too many sets to score them all.

    Score `batch` and pass the scores to `advance`, until the batch is empty. `sets` and `scores` hold the
    front so far, and the best set of each size, from which it may yet grow.
    """

    def __init__(self, costly: Bools, corpora: int, seed: int) -> None:
        rules = len(costly)
        self._rng = np.random.default_rng([seed, 5])
        self._flips = np.eye(rules, dtype=bool)
        self.sets: Bools = np.zeros((0, rules), bool)
        self.scores: Floats = np.zeros((corpora, 0))
        self._expanded: set[bytes] = set()
        self._doubly_expanded: set[bytes] = set()
        # Many rules are worth nothing without the merges and links, so one start has all of those.
        self._centres = np.array([np.ones(rules, bool), costly, np.zeros(rules, bool)])
        self.batch: Bools = self._around(self._centres)

    def advance(self, scores: Floats) -> None:
        """Take the [corpus, set] scores of the batch, and choose the next."""
        mean = scores.mean(axis=0)[: len(self._centres) * (len(self._flips) + 1)]
        near = mean.reshape(-1, len(self._flips) + 1)
        paths = [
            self._greedy_path(centre, row[1:]) for centre, row in zip(self._centres[:3], near, strict=False)
        ]
        self._keep(np.concatenate([self.sets, self.batch]), np.concatenate([self.scores, scores], axis=1))
        ranked = self.sets[np.lexsort((self.sets.sum(axis=1), -self.scores.mean(axis=0)))]
        # The leader is followed to the end, so that no single change can improve the recommended set.
        breadth = BREADTH if len(self._expanded) < EXPANSIONS else 0
        self._centres = _fresh(ranked if breadth else ranked[:1], self._expanded, breadth or 1)
        parts = [self._around(self._centres), *paths]
        if not len(self._centres):
            parts += map(
                self._double_changes,
                _fresh(ranked, self._doubly_expanded, min(8, DOUBLE_EXPANSIONS - len(self._doubly_expanded))),
            )
        self.batch = np.concatenate(parts)

    def _keep(self, sets: Bools, scores: Floats) -> None:
        rows = in_order(sets)
        sets, scores = sets.take(rows, axis=0), scores.take(rows, axis=1)
        sizes = sets.sum(axis=1)
        groups = (np.flatnonzero(sizes == size) for size in np.unique(sizes))
        leaders = [group[best(scores.take(group, axis=1), sizes.take(group))] for group in groups]
        kept = np.union1d(front(scores, sizes), leaders)
        self.sets, self.scores = sets.take(kept, axis=0), scores.take(kept, axis=1)

    def _around(self, centres: Bools) -> Bools:
        """Each set, followed by those that differ from it in one rule."""
        changes = np.concatenate([np.zeros_like(self._flips[:1]), self._flips])
        around: Bools = (centres[:, None] ^ changes).reshape(-1, len(self._flips))
        return around

    def _greedy_path(self, centre: Bools, scores: Floats) -> Bools:
        """A set with its best change made, its best two, and so on, to be scored in one batch."""
        order = np.lexsort((~centre, -scores))
        path: Bools = centre ^ np.logical_or.accumulate(self._flips.take(order, axis=0))
        return path

    def _double_changes(self, centre: Bools) -> Bools:
        """Sets that differ in two rules: swaps, and pairs such as a merge and the rule that needs it."""
        first, second = np.triu_indices(len(centre), 1)
        chosen = self._rng.permutation(len(first))[:DOUBLE_CHANGES]
        changed: Bools = centre ^ self._flips[first[chosen]] ^ self._flips[second[chosen]]
        return changed


def _fresh(sets: Bools, seen: set[bytes], most: int) -> Bools:
    """The first sets that are not in `seen`, which they then join."""
    chosen = sets[[row for row, each in enumerate(sets) if each.tobytes() not in seen][:most]]
    seen.update(each.tobytes() for each in chosen)
    return chosen
