"""spaCy's entity recogniser, run at every token at once.

Outside an entity, a transition depends on its token alone. So every token is scored as if it were outside,
each entity that would begin is followed to its end, and those that begin inside another are dropped.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ruledsl.arrays import ranges
from ruledsl.corpus.text.inference.batch import DocBatch, expect
from ruledsl.corpus.text.inference.transitions import NONE, TransitionScorer

_INSIDE, _OUTSIDE, _BEGIN = 1, 2, 3  # spaCy's values of ENT_IOB


class ColumnRecognizer:
    """Sets the entities that an entity recogniser would."""

    def __init__(self, component: Any) -> None:
        self._component = component
        self._scorer = scorer = TransitionScorer(component, features=3)
        labels = scorer.label_ids
        begin, inside, last, unit = ((scorer.moves == move) & (labels != 0) for move in "BILU")
        outside, same_label = scorer.moves == "O", labels[:, None] == labels
        expect(outside.any() and (same_label & last)[begin].any(axis=1).all())
        self._begin, self._last, self._opens = begin, last, begin | unit
        # By whether an entity may start at the token, plus whether it may also go on after it.
        self._outside_biases = scorer.biases([outside, outside | unit, outside | unit | begin])
        # By whether the entity may go on, and by the transition that began it.
        self._inside_biases = scorer.biases([same_label & last, same_label & (last | inside)])

    def __call__(self, batch: DocBatch) -> None:
        values = batch.read("IS_SPACE", "SENT_START", "ENT_IOB", "ENT_TYPE", "ENT_KB_ID")
        if values[:, 2:].any():  # Entities that are already there constrain the search.
            list(self._component.pipe(batch.docs))
            return
        goes_on = np.append(values[1:, 1] != 1, False).astype(np.intp)
        goes_on[batch.starts[1:] - 1] = 0
        inputs = self._scorer.inputs(batch.docs)
        states = np.full((len(values), 3), NONE)
        states[:, 0] = np.arange(len(values))
        opening = self._scorer.best(inputs, states, self._outside_biases[(values[:, 0] == 0) * (1 + goes_on)])

        lasts = np.arange(len(values))  # of the entity that begins at each token
        firsts = np.flatnonzero(self._begin[opening])
        while len(firsts):
            lasts[firsts] = tokens = lasts[firsts] + 1
            biases = self._inside_biases[goes_on[tokens], opening[firsts]]
            chosen = self._scorer.best(inputs, np.column_stack([tokens, firsts, tokens - 1]), biases)
            firsts = firsts[~self._last[chosen]]

        kept: list[int] = []
        for first in np.flatnonzero(self._opens[opening]).tolist():
            if not kept or first > lasts[kept[-1]]:
                kept.append(first)
        firsts = np.array(kept, np.intp)
        entities, tokens = ranges(firsts, lasts[firsts] - firsts + 1)
        marks, types = np.full(len(values), _OUTSIDE, np.uint64), np.zeros(len(values), np.uint64)
        marks[tokens], marks[firsts] = _INSIDE, _BEGIN
        types[tokens] = self._scorer.label_ids[opening[firsts]][entities]
        batch.write(ENT_IOB=marks, ENT_TYPE=types)
