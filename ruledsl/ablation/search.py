"""A local search for the non-dominated rule sets, where there are too many to score them all."""

from __future__ import annotations

import numpy as np

from ruledsl.ablation.design import in_order
from ruledsl.ablation.front import best, front
from ruledsl.arrays import Bools, Floats

# The most sets whose neighbours are tried in one round, and in all.
BREADTH = 64
EXPANSIONS = 2000
# The most sets that are tried with two rules changed, and the most such changes for each.
LEAPS = 40
CHANGES = 2000


class Search:
    """Score `batch` and pass the scores to `advance`, until the batch is empty.

    `sets` and `scores` hold the front so far, and the best set of each size, from which it may yet grow.
    """

    def __init__(self, costly: Bools, corpora: int, seed: int) -> None:
        rules = len(costly)
        self._rng = np.random.default_rng([seed, 5])
        self._flips = np.eye(rules, dtype=bool)
        self.sets: Bools = np.zeros((0, rules), bool)
        self.scores: Floats = np.zeros((corpora, 0))
        self._stepped: set[bytes] = set()
        self._leapt: set[bytes] = set()
        # Many rules are worth nothing without the merges and links, so one start has all of those.
        self._centres = np.array([np.ones(rules, bool), costly, np.zeros(rules, bool)])
        self.batch: Bools = self._around(self._centres)

    def advance(self, scores: Floats) -> None:
        """Take the [corpus, set] scores of the batch, and choose the next."""
        mean = scores.mean(axis=0)[: len(self._centres) * (len(self._flips) + 1)]
        near = mean.reshape(-1, len(self._flips) + 1)
        lines = [self._line(centre, row[1:]) for centre, row in zip(self._centres[:3], near, strict=False)]
        self._keep(np.concatenate([self.sets, self.batch]), np.concatenate([self.scores, scores], axis=1))
        ranked = self.sets[np.lexsort((self.sets.sum(axis=1), -self.scores.mean(axis=0)))]
        # The leader is followed to the end, so that no single change can improve the recommended set.
        room = BREADTH if len(self._stepped) < EXPANSIONS else 0
        self._centres = _fresh(ranked if room else ranked[:1], self._stepped, room or 1)
        parts = [self._around(self._centres), *lines]
        if not len(self._centres):
            parts += map(self._leaps, _fresh(ranked, self._leapt, min(8, LEAPS - len(self._leapt))))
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

    def _line(self, centre: Bools, scores: Floats) -> Bools:
        """A set with its best change made, its best two, and so on: many steps for the price of one."""
        order = np.lexsort((~centre, -scores))
        line: Bools = centre ^ np.logical_or.accumulate(self._flips.take(order, axis=0))
        return line

    def _leaps(self, centre: Bools) -> Bools:
        """Swaps, and pairs such as a merge and the rule that needs it."""
        first, second = np.triu_indices(len(centre), 1)
        chosen = self._rng.permutation(len(first))[:CHANGES]
        leaps: Bools = centre ^ self._flips[first[chosen]] ^ self._flips[second[chosen]]
        return leaps


def _fresh(sets: Bools, seen: set[bytes], most: int) -> Bools:
    """The first sets that are not in `seen`, which they then join."""
    chosen = sets[[row for row, each in enumerate(sets) if each.tobytes() not in seen][:most]]
    seen.update(each.tobytes() for each in chosen)
    return chosen
