"""How much of a node's subtree a slot takes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ruledsl.arrays import Floats

Labels = frozenset[str]


class Dependents(NamedTuple):
    """What one label asks of a node: the kinds of dependents that are in the slot, and those outside it."""

    inside: Labels = frozenset()
    outside: Labels = frozenset()


class PhraseShape(NamedTuple):
    """`phrase(x with labels)`, which is plain `x` with no labels, or `phrase(x without labels)`."""

    labels: Labels = frozenset()
    without: bool = False

    def adapted(self, fit: Dependents) -> PhraseShape:
        """The nearest shape that suits `fit`."""
        wanted, unwanted = reversed(fit) if self.without else fit
        return PhraseShape((self.labels | wanted) - unwanted, self.without)


def best_shape(fits: Iterable[Dependents], starts: Iterable[PhraseShape], margin: int = 1) -> PhraseShape:
    """Climb from each start while a change suits at least `margin` more labels. Ties go to the first."""
    counts = Counter(fits)
    labels = sorted({label for fit in counts for side in fit for label in side})
    common, weights = [fit for fit, _ in counts.most_common(5)], np.array([*counts.values()])

    def marks(sets: Sequence[Labels]) -> Floats:
        return np.array([[label in each for label in labels] for each in sets], float).reshape(
            len(sets), len(labels)
        )

    inside, outside = marks([fit.inside for fit in counts]), marks([fit.outside for fit in counts])
    best, most = PhraseShape(), -1
    for shape in starts:
        wanted, unwanted = (outside, inside) if shape.without else (inside, outside)
        while True:
            moves = [PhraseShape(shape.labels ^ {label}, shape.without) for label in labels]
            moves = [shape, *moves, *map(shape.adapted, common)]
            listed = marks([move.labels for move in moves])
            suited = ((1 - listed) @ wanted.T + listed @ unwanted.T == 0) @ weights
            if suited.max() < suited[0] + margin:
                break
            shape = moves[suited.argmax()]
        if suited[0] > most:
            best, most = shape, suited[0]
    return best
