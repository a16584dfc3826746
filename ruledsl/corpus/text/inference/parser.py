"""spaCy's arc-eager dependency parser, run on all the sentences of a batch in step.

The parser finds the sentences itself, so the text is first cut into segments at likely sentence ends. A
segment's parse is spaCy's if the parser reaches its start with an empty stack. When a segment's parser goes
past its end instead, it takes over the next segment, whose parse is thrown away.
"""

from __future__ import annotations

from itertools import product
from typing import Any

import numpy as np
from spacy.pipeline._parser_internals import nonproj

from ruledsl.arrays import Bools, Ints
from ruledsl.corpus.text.inference.batch import DocBatch, expect
from ruledsl.corpus.text.inference.encoder import Matrix
from ruledsl.corpus.text.inference.transitions import NONE, TransitionScorer

_MOVES = "SDLRB"  # spaCy's letters for these
_SHIFT, _REDUCE, _LEFT, _RIGHT, _BREAK = range(len(_MOVES))
_SENTENCE_ENDS = ".", "!", "?", "。"
# A step has a fixed cost, so with fewer segments than this in step, spaCy's own loop is quicker.
_FEWEST_SEGMENTS = 6


class _States:
    """The parser's state in each unfinished segment. Stacks and buffers are lists linked through tokens."""

    def __init__(self, firsts: Ints, doc_starts: Ints, preset: Ints) -> None:
        size = len(preset) + 1
        self._preset = np.append(preset, 0)  # 1 starts a sentence, -1 does not, and 0 may
        self._following = np.arange(1, size + 1)
        self._following[doc_starts[1:] - 1] = self._following[NONE] = NONE
        self._stops = dict(zip(firsts.tolist(), [*firsts[1:].tolist(), len(preset)], strict=True))

        # For each segment.
        self.first, self.top, self.front = firsts, np.full(len(firsts), NONE), firsts.copy()
        self.end = self._following[np.array([*self._stops.values()]) - 1]  # NONE at the end of a Doc

        # For each token. The children are the last ones attached, and `sibling` is the right child before.
        self._links = np.full((6, size), NONE)
        self.head, self.arc, self.left, self.right, self.sibling, self.below = self._links
        self.after, self.starts = self._following.copy(), self._preset.copy()
        self.unshifted = np.zeros(size, bool)

    def features(self) -> Ints:
        top, front, second = self.top, self.front, self.below[self.top]
        children = self.left[front], self.left[top], self.right[top]
        return np.array([front, self.after[front], top, second, self.below[second], *children]).T

    def valid(self, features: Ints) -> Ints:
        """Whether shift, reduce, an arc and break are valid, as the bits of a number."""
        front, after, top, second = features.T[:4]
        stacked, starts = top != NONE, self.starts[front]
        arc = stacked & (front != NONE) & (starts != 1)
        shift = ~stacked | (arc & (after != NONE) & ~self.unshifted[front])
        reduce = stacked & ((second != NONE) | (starts != -1))
        # A break that the next segment's parser made is not this one's.
        decided = np.where(front == self.end, self._preset[after], self.starts[after])
        bits: Ints = 8 * shift + 4 * reduce + 2 * arc + ((after == front + 1) & (decided == 0))
        return bits

    def take_over(self, moves: Ints) -> None:
        """Extend the segments whose moves touch the next one, and cancel the moves of that."""
        for row in np.flatnonzero((self.front == self.end) & (moves != _REDUCE)).tolist():
            if (first := int(self.first[row])) in self._stops:
                start = self._stops[first]
                self._stops[first] = stop = self._stops.pop(start)
                self.end[row] = self._following[stop - 1]
                self._links[:, start:stop], self.unshifted[start:stop] = NONE, False
                self.after[start:stop] = self._following[start:stop]
                self.starts[start + 1 : stop + 1] = self._preset[start + 1 : stop + 1]
                taken = self.first == start
                moves[taken] = self.top[taken] = self.front[taken] = self.end[taken] = NONE

    def apply(self, moves: Ints, transitions: Ints) -> None:
        top, front = self.top.copy(), self.front.copy()

        rows = (moves == _LEFT).nonzero()[0]
        head, child = front[rows], top[rows]
        self.right[self.head[child]] = self.sibling[child]  # The child leaves any head that it had.
        self.head[child], self.arc[child], self.left[head] = head, transitions[rows], child
        self.unshifted[head] = False
        self.top[rows] = self.below[child]

        rows = (moves == _RIGHT).nonzero()[0]
        head, child = top[rows], front[rows]
        self.head[child], self.arc[child], self.sibling[child] = head, transitions[rows], self.right[head]
        self.right[head] = child

        rows = ((moves == _SHIFT) | (moves == _RIGHT)).nonzero()[0]
        pushed = front[rows]
        self.below[pushed], self.top[rows], self.front[rows] = top[rows], pushed, self.after[pushed]

        rows = (moves == _REDUCE).nonzero()[0]
        popped = top[rows]
        self.top[rows] = below = self.below[popped]
        # A token with no head goes back to the buffer, unless it is the root.
        if len(rows := rows[(self.head[popped] == NONE) & (below != NONE)]):
            popped = top[rows]
            self.after[popped], self.unshifted[popped], self.front[rows] = front[rows], True, popped

        self.starts[front[moves == _BREAK] + 1] = 1

        if not (going := (self.top != NONE) | (self.front != self.end)).all():
            self.first, self.top, self.front, self.end = (
                each[going] for each in (self.first, self.top, self.front, self.end)
            )


class ColumnParser:
    """Sets the heads, labels and sentence starts that a dependency parser would."""

    def __init__(self, component: Any) -> None:
        self._component = component
        self._scorer = scorer = TransitionScorer(component, features=8)
        expect(not component.cfg["learn_tokens"] and "subtok" not in scorer.labels)
        expect(set(scorer.moves) == set(_MOVES))
        self._moves = np.array([_MOVES.index(move) for move in scorer.moves])
        valid = [[shift, reduce, arc, arc, stop] for shift, reduce, arc, stop in product([0, 1], repeat=4)]
        self._biases = scorer.biases(np.array(valid)[:, self._moves])
        strings = component.vocab.strings
        self._sentence_ends = np.array([strings[mark] for mark in _SENTENCE_ENDS], np.uint64)
        # By the transition that attached a token, which for a root is NONE.
        self._labels = np.append(scorer.label_ids, np.uint64(strings["ROOT"]))
        self._lifted = np.array([nonproj.DELIMITER in label for label in scorer.labels] + [False])

    def _likely_starts(self, batch: DocBatch, preset: Ints) -> Bools:
        words, spaces = batch.read("ORTH", "SPACY").T
        ends = (words[:, None] == self._sentence_ends).any(axis=1)
        ends[1:] |= ends[:-1] & (spaces[:-1] == 0)  # as with a closing quotation mark
        starts: Bools = np.where(preset == 0, np.roll(ends & (spaces != 0), 1), preset == 1)
        starts[batch.starts[:-1]] = True
        return starts

    def _parse(self, inputs: Matrix, states: _States) -> None:
        while len(states.first):
            features = states.features()
            transitions = self._scorer.best(inputs, features, self._biases.take(states.valid(features), 0))
            moves = self._moves[transitions]
            states.take_over(moves)
            states.apply(moves, transitions)

    def __call__(self, batch: DocBatch) -> None:
        preset, earlier_heads = batch.read("SENT_START", "HEAD").view(np.int64).T
        firsts = np.flatnonzero(self._likely_starts(batch, preset))
        longest = np.diff(firsts, append=len(preset)).max()
        if len(preset) < _FEWEST_SEGMENTS * longest or earlier_heads.any():
            list(self._component.pipe(batch.docs))
            return
        states = _States(firsts, batch.starts, preset)
        self._parse(self._scorer.inputs(batch.docs), states)
        heads, arcs = states.head[:-1], states.arc[:-1]
        shifts = np.where(heads == NONE, 0, heads - np.arange(len(heads)))
        batch.write(HEAD=shifts.astype(np.uint64), DEP=self._labels[arcs])
        # spaCy learns a crossing arc as a projective one with a compound label.
        for row in np.flatnonzero(np.logical_or.reduceat(self._lifted[arcs], batch.starts[:-1])):
            nonproj.deprojectivize(batch.docs[row])
