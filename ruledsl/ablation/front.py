"""The rule sets that no other beats on every corpus without having more rules."""

from __future__ import annotations

import numpy as np

from ruledsl.ablation.classes import DIGITS
from ruledsl.arrays import Floats, Ints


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
