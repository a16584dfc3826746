"""Joining a table's rows to the nodes that a move leads to, without walking a list once for each item."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ruledsl.arrays import NO_INTS, Ints, distinct, ranges
from ruledsl.engine.matching.moves import Move
from ruledsl.engine.matching.walks import OverBudget, View, Walks

# Walking from each row is the fastest way until it takes more steps than this for the average row.
STEPS_PER_ROW = 32

# Picks, from distinct nodes, those at which a walk is worth ending.
Wanted = Callable[[Ints], Ints]


def _from_each(view: View, move: Move, sources: Ints) -> Walks | None:
    """A walk from each row, or None if they take too many steps."""
    try:
        return move.walk(view._replace(budget=STEPS_PER_ROW * len(sources)), Walks.at(sources))
    except OverBudget:
        return None


def _reach(view: View, move: Move, nodes: Ints) -> Ints:
    """The nodes that any of these lead to. As walks of one row, they pass each node once."""
    return np.unique(move.walk(view, Walks(np.zeros_like(nodes), nodes)).node)


def _pairs(view: View, move: Move, sources: Ints, wanted: Wanted) -> tuple[Ints, Ints]:
    """Pairs of a start and an end that include all the wanted ones, walked from the side with fewer nodes."""
    starts = np.unique(sources)
    if move.pools(view):
        ends = wanted(_reach(view, move, starts))
        starts = np.intersect1d(starts, _reach(view, move.reverse, ends))
        if len(ends) < len(starts):
            walks = move.reverse.walk(view, Walks.at(ends))
            return walks.node, ends.take(walks.row)
    walks = move.walk(view, Walks.at(starts))
    return starts.take(walks.row), walks.node


def leading_anywhere(view: View, move: Move, sources: Ints) -> Ints:
    """The rows from whose node the move can be made."""
    if (walks := _from_each(view, move, sources)) is not None:
        return walks.row.take(distinct(walks.row))
    if move.pools(view):
        starts = _reach(view, move.reverse, _reach(view, move, np.unique(sources)))
    else:
        starts = _pairs(view, move, sources, lambda ends: ends)[0]
    return np.isin(sources, starts).nonzero()[0]


def leading_to(view: View, move: Move, sources: Ints, targets: Ints) -> Ints:
    """The rows in which the move leads from the source to the target."""
    if (walks := _from_each(view, move, sources)) is not None:
        return walks.row.compress(walks.node == targets.take(walks.row))
    start, end = _pairs(view, move, sources, lambda ends: np.intersect1d(ends, targets))
    size = view.graph.size
    return np.isin(sources * size + targets, start * size + end).nonzero()[0]


def from_everywhere(view: View, move: Move, wanted: Wanted) -> Walks:
    """As `destinations`, from every node, which becomes the walk's `row`."""
    try:
        return move.start(view._replace(budget=STEPS_PER_ROW * view.graph.size), Walks(NO_INTS, NO_INTS))
    except OverBudget:
        nodes = view.nodes()
        walks = _joined(view, move, nodes, wanted)
        return Walks(nodes.take(walks.row), walks.node)


def destinations(view: View, move: Move, sources: Ints, wanted: Wanted) -> Walks:
    """Each row with each node that the move leads to. Nodes that are not wanted may be left out."""
    walks = _from_each(view, move, sources)
    return _joined(view, move, sources, wanted) if walks is None else walks


def _joined(view: View, move: Move, sources: Ints, wanted: Wanted) -> Walks:
    start, end = _pairs(view, move, sources, wanted)
    passed = np.isin(end, wanted(np.unique(end))).nonzero()[0]
    order = passed.take(start.take(passed).argsort(kind="stable"))
    start, end = start.take(order), end.take(order)
    first = start.searchsorted(sources)
    count = start.searchsorted(sources, "right") - first
    view.afford(sources, count)
    row, pair = ranges(first, count)
    return Walks(row, end.take(pair))
