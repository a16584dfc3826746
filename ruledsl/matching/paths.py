"""Matching the three forms of `path`."""

from __future__ import annotations

import numpy as np

from ruledsl.arrays import NO_INTS, Bools, Ints, changes, row_keys
from ruledsl.language import ast
from ruledsl.matching.matches import Matches
from ruledsl.matching.moves import Cross, Move, Repeat, Series, compile_move, cross, either, series
from ruledsl.matching.walks import View, Walks

NO_PATHS = Matches((NO_INTS, NO_INTS), 2, label=NO_INTS)


class PathMatcher:
    """Starts at the path's rarest step, and grows from there to the right and then to the left."""

    def __init__(self, path: ast.Path) -> None:
        self.within = path.within or (None if path.form == "sequence" else ast.DEFAULT_WITHIN)
        steps = [compile_move(step) for step in path.steps]
        self.each: list[Cross] = []
        if path.form == "only":
            self.each = [cross(step.move) for step in path.steps if isinstance(step.move, ast.Edge)]
            steps = [either(steps), Repeat(either(steps), 0, None)]
        elif path.form == "with":
            anything = Repeat(Cross(None, (True, False)), 0, None)
            steps = [anything, *steps, anything]
        self.move = series(steps)
        parts = self.move.parts if isinstance(self.move, Series) else (self.move,)
        # `only` reads the directions of a walk's edges, so its walks never turn round.
        pivots = range(1 if self.each else len(parts))
        self.splits = [(series(parts[:i]).reverse, series(parts[i:])) for i in pivots]

    def match(self, view: View) -> Matches:
        view = view._replace(within=self.within)
        if not all(move.possible(view) for move in (self.move, *self.each)):
            return NO_PATHS
        left, right = min(self.splits, key=lambda split: split[1].cost(view))
        tracked = bool(self.each) or self.move.shortest <= 1
        walks = right.start(view, Walks(NO_INTS, NO_INTS, (NO_INTS,), () if tracked else None))
        if not (isinstance(left, Series) and not left.parts):
            walks = left.walk(view, walks._replace(node=walks.trail[0], trail=walks.trail[::-1]))
            walks = walks._replace(trail=walks.trail[::-1])
        if not walks.size:
            return NO_PATHS
        lengths = walks.lengths()
        keep = lengths > 0
        for edge in self.each:
            keep &= _crosses(view, walks, edge)
        if not keep.all():
            walks, lengths = walks.take(keep.nonzero()[0]), lengths[keep]
        if not walks.size:
            return NO_PATHS
        label = np.full(walks.size, -1)
        for column in walks.labels or ():
            label = np.where((lengths == 1) & (column >= 0), column >> 1, label)
        nodes = _close_gaps(walks.trail, lengths)
        matches = Matches(nodes, len(nodes), label=label)
        return matches if _cannot_repeat(view, self.move) else _one_of_each(matches, lengths)


def _crosses(view: View, walks: Walks, edge: Cross) -> Bools:
    """Which walks have such an edge."""
    ways = [True in edge.directions, False in edge.directions]
    mask = np.append(np.outer(view.edges.mask(edge.labels), ways).ravel(), False)
    found = np.zeros(walks.size, bool)
    for column in walks.labels or ():
        found |= mask.take(column)
    return found


def _close_gaps(trail: tuple[Ints, ...], lengths: Ints) -> tuple[Ints, ...]:
    """The trail with each row's nodes moved to the front."""
    if lengths.min() + 1 == len(trail):
        return trail
    nodes = np.full((int(lengths.max()) + 2, len(lengths)), -1)
    rows, filled = np.arange(len(lengths)), np.zeros(len(lengths), np.intp)
    for column in trail:
        nodes[filled, rows] = column
        filled += column >= 0
    return tuple(nodes[:-1])


def _cannot_repeat(view: View, move: Move) -> bool:
    """Whether no path can be found twice, or along with its reverse: plain steps whose ends differ."""
    parts = [part for part in (move.parts if isinstance(move, Series) else [move]) if part.longest]
    edges = [part for part in parts if isinstance(part, Cross)]
    if not view.edges.tree or len(edges) < len(parts):
        return False
    first, last = edges[0], edges[-1]
    same_way = len(move.directions) == 1
    return same_way or not (view.edges.mask(first.labels) & view.edges.mask(last.labels)).any()


def _one_of_each(matches: Matches, lengths: Ints) -> Matches:
    """Each path once; of a path and its reverse, the one that starts earlier."""
    nodes, rows = np.array(matches.columns), np.arange(len(matches))
    backward = nodes[0] > nodes[lengths, rows]
    forward = [
        np.where(backward & (i <= lengths), nodes[np.maximum(lengths - i, 0), rows], column)
        for i, column in enumerate(nodes)
    ]
    # Positions within the sentence keep the keys small.
    offsets = [np.where(column < 0, -1, column - forward[0]) for column in forward[1:]]
    lowest = min(int(offset.min()) for offset in offsets) - 1
    relative = [np.where(c < 0, 0, offset - lowest) for c, offset in zip(forward[1:], offsets, strict=True)]
    label = [] if matches.label is None else [matches.label]
    keys = row_keys([forward[0], *relative, *label, backward.astype(np.intp)])
    order = keys.argsort(kind="stable")
    return matches.take(order[changes((keys - backward).take(order))])
