"""How much of a node's subtree a slot takes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

Labels = frozenset[str]


class Fit(NamedTuple):
    """What one label asks of a node: the kinds of dependents that are in the slot, and those outside it."""

    inside: Labels = frozenset()
    outside: Labels = frozenset()


class Shape(NamedTuple):
    """`phrase(x with labels)`, which is plain `x` with no labels, or `phrase(x without labels)`."""

    labels: Labels = frozenset()
    without: bool = False

    def adapted(self, fit: Fit) -> Shape:
        """The nearest shape that suits `fit`."""
        wanted, unwanted = reversed(fit) if self.without else fit
        return Shape((self.labels | wanted) - unwanted, self.without)

    def suits(self, fits: Counter[Fit]) -> int:
        labels, wanted = self.labels, int(self.without)
        return sum(
            n for fit, n in fits.items() if fit[wanted] <= labels and labels.isdisjoint(fit[1 - wanted])
        )


def best_shape(fits: Iterable[Fit], starts: Iterable[Shape], margin: int = 1) -> Shape:
    """Climb from each start while a change suits at least `margin` more labels. Ties go to the first."""
    counts = Counter(fits)
    labels = sorted({label for fit in counts for side in fit for label in side})
    best, most = Shape(), -1
    for shape in starts:
        suited = shape.suits(counts)
        while True:
            moves = [Shape(shape.labels ^ {label}, shape.without) for label in labels]
            moves += [shape.adapted(fit) for fit, _ in counts.most_common(5)]
            move = max(moves, key=lambda move: move.suits(counts), default=shape)
            if (more := move.suits(counts)) < suited + margin:
                break
            shape, suited = move, more
        if suited > most:
            best, most = shape, suited
    return best
