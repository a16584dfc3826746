"""Matching the three forms of `path`."""

from __future__ import annotations

import numpy as np

from ruledsl.arrays import NO_INTS, Bools, Ints, changes, row_keys
from ruledsl.compiler import ir
from ruledsl.compiler.lowering import alternation
from ruledsl.engine.matching.matches import Matches
from ruledsl.engine.matching.operators import Closure, Operator, Series, Traverse, series
from ruledsl.engine.matching.planning import compile_path, cross
from ruledsl.engine.matching.tracing import Observer, trace_path
from ruledsl.engine.matching.walks import View, Walks

NO_PATHS = Matches((NO_INTS, NO_INTS), 2, label=NO_INTS)


class PathMatcher:
    """Starts at the path's rarest step, and grows from there to the right and then to the left."""

    def __init__(self, path: ir.SimplePath) -> None:
        self.path = path
        steps = [compile_path(step) for step in path.steps]
        # For `only`, the kinds of edge that each step may be. A path has to cross one of each step's.
        self.each: list[list[Traverse]] = []
        if path.form == "only":
            self.each = [[cross(kind) for kind in _kinds(step)] for step in path.steps]
            choice = compile_path(alternation(path.span, path.steps))
            steps = [choice, Closure(choice, 0, None)]
        elif path.form == "with":
            anything = Closure(Traverse(None, (True, False)), 0, None)
            steps = [anything, *steps, anything]
        self.operator = series(steps)
        parts = self.operator.parts if isinstance(self.operator, Series) else (self.operator,)
        # `only` reads the directions of a walk's edges, so its walks never turn round.
        pivots = range(1 if self.each else len(parts))
        self.splits = [(series(parts[:i]).reverse, series(parts[i:])) for i in pivots]

    def _view(self, view: View) -> View:
        return view if self.path.follows_links else view._replace(edges=view.parse())

    def trace(self, view: View, observe: Observer) -> None:
        """Take the written steps from left to right, however long the path. Those of `only` go one by one."""
        view, nodes = self._view(view), view.nodes()
        start = walks = Walks(nodes, nodes, (nodes,))
        for step in self.path.steps:
            walks = trace_path(view, step, start if self.each else walks, False, {}, observe)
            if not walks.size:
                break

    def match(self, view: View) -> Matches:
        view = self._view(view)._replace(within=self.path.within)
        if not self.operator.possible(view) or not all(
            any(e.possible(view) for e in kinds) for kinds in self.each
        ):
            return NO_PATHS
        left, right = min(self.splits, key=lambda split: split[1].cost(view))
        tracked = bool(self.each) or self.operator.shortest <= 1
        walks = right.start(view, Walks(NO_INTS, NO_INTS, (NO_INTS,), () if tracked else None))
        # From here on, a walk's `row` is its first node.
        if not (isinstance(left, Series) and not left.parts):
            back = left.walk(view, Walks(walks.node, walks.row, walks.trail[::-1], walks.labels))
            walks = Walks(back.node, back.row, back.trail[::-1], back.labels)
        keep = walks.row != walks.node
        for kinds in self.each:
            keep &= np.any([_crosses(view, walks, edge) for edge in kinds], axis=0)
        if not keep.any():
            return NO_PATHS
        if not keep.all():
            walks = walks.take(keep.nonzero()[0])
        tree = view.edges.tree and not self.operator.evaluates
        if tree and not _cannot_repeat(view, self.operator):
            # In a tree, two ends have one path between them.
            low = np.minimum(walks.row, walks.node)
            walks = walks.take(_earlier_of_each([low, np.abs(walks.row - walks.node)], walks.row > low))
        lengths = walks.lengths()
        label = np.full(walks.size, -1)
        for column in walks.labels or ():
            label = np.where((lengths == 1) & (column >= 0), column >> 1, label)
        nodes = _close_gaps(walks.trail, lengths)
        matches = Matches(nodes, len(nodes), label=label)
        if tree:
            return matches
        backward = walks.row > walks.node
        return matches.take(_earlier_of_each([*_forward(nodes, lengths, backward), label], backward))


def _kinds(step: ir.Path) -> list[ir.Edge | ir.Call]:
    """The edges of a step of `path only`, without those in its tests."""
    step = step.parts[0] if isinstance(step, ir.Concatenation) else step
    kinds = step.branches if isinstance(step, ir.Alternation) else [step]
    return [kind for kind in kinds if isinstance(kind, ir.Edge | ir.Call)]


def _crosses(view: View, walks: Walks, edge: Traverse) -> Bools:
    """Which walks have such an edge."""
    ways = [True in edge.directions, False in edge.directions]
    edges, labels = edge.edges(view), np.zeros(len(view.graph.added.labels), bool)
    if edge.labels and not edge.labels.regexes:
        labels[edges.mask(edge.labels).nonzero()[0]] = True
    else:  # A mask would also take in the labels that stand for definitions.
        labels[edges.among(edge.labels).label] = True
    mask = np.append(np.outer(labels, ways).ravel(), False)
    found = np.zeros(walks.size, bool)
    for column in walks.labels or ():
        found |= mask.take(column)
    return found


def _close_gaps(trail: tuple[Ints, ...], lengths: Ints) -> tuple[Ints, ...]:
    """The trail with each row's nodes moved to the front."""
    if lengths.min() + 1 == len(trail):
        return trail
    size = len(lengths)
    nodes, free = np.full((int(lengths.max()) + 2) * size, -1), np.arange(size)
    for column in trail:
        nodes[free] = column
        free += (column >= 0) * size
    return tuple(nodes.reshape(-1, size)[:-1])


def _cannot_repeat(view: View, operator: Operator) -> bool:
    """Whether no path of a tree can be found twice, or with its reverse: plain steps whose ends differ."""
    parts = [
        part for part in (operator.parts if isinstance(operator, Series) else [operator]) if part.longest
    ]
    edges = [part for part in parts if isinstance(part, Traverse)]
    if len(edges) < len(parts):
        return False
    first, last = edges[0], edges[-1]
    same_way = len(operator.directions) == 1
    return same_way or not (view.edges.mask(first.labels) & view.edges.mask(last.labels)).any()


def _forward(columns: tuple[Ints, ...], lengths: Ints, backward: Bools) -> list[Ints]:
    """The paths with the `backward` ones reversed."""
    nodes, rows = np.array(columns), np.arange(len(lengths))
    return [
        np.where(backward & (i <= lengths), nodes[np.maximum(lengths - i, 0), rows], column)
        for i, column in enumerate(nodes)
    ]


def _earlier_of_each(identity: list[Ints], backward: Bools) -> Ints:
    """One row for each path; of a path and its reverse, the one that starts earlier."""
    keys = row_keys([*identity, backward.astype(np.intp)])
    order = keys.argsort(kind="stable")
    return order[changes((keys - backward).take(order))]
