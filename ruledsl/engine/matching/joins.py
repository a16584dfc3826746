"""Joining rows to the nodes that an operator leads to, without walking a list once for each item."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ruledsl.arrays import NO_INTS, Ints, ranges, row_keys, sorted_set
from ruledsl.engine.matching.operators import Operator
from ruledsl.engine.matching.walks import OverBudget, View, Walks

# Walking from each row is the fastest way until it takes more steps than this for the average row.
STEPS_PER_ROW = 32

# Picks, from distinct nodes, those at which a walk is worth ending.
Wanted = Callable[[Ints], Ints]


def _from_each(view: View, operator: Operator, sources: Ints) -> Walks | None:
    """A walk from each row, or None if they take too many steps."""
    try:
        return operator.walk(view._replace(budget=STEPS_PER_ROW * len(sources)), Walks.at(sources))
    except OverBudget:
        return None


def _reach(view: View, operator: Operator, nodes: Ints) -> Ints:
    """The nodes that any of these lead to. As walks of one row, they pass each node once."""
    return sorted_set(operator.walk(view, Walks(np.zeros_like(nodes), nodes)).node)


def _pairs(view: View, operator: Operator, sources: Ints, wanted: Wanted) -> tuple[Ints, Ints]:
    """Pairs of a start and an end that include all the wanted ones, walked from the side with fewer nodes."""
    starts = sorted_set(sources)
    if operator.pools(view):
        ends = wanted(_reach(view, operator, starts))
        starts = np.intersect1d(starts, _reach(view, operator.reverse, ends))
        if len(ends) < len(starts):
            walks = operator.reverse.walk(view, Walks.at(ends))
            return walks.node, ends.take(walks.row)
    walks = operator.walk(view, Walks.at(starts))
    return starts.take(walks.row), walks.node


def leading_anywhere(view: View, operator: Operator, sources: Ints) -> Ints:
    """The rows from whose node the operator can be applied."""
    if (walks := _from_each(view, operator, sources)) is not None:
        return sorted_set(walks.row)
    if operator.pools(view):
        starts = _reach(view, operator.reverse, _reach(view, operator, sorted_set(sources)))
    else:
        starts = _pairs(view, operator, sources, lambda ends: ends)[0]
    return np.isin(sources, starts).nonzero()[0]


def leading_to(view: View, operator: Operator, sources: Ints, targets: Ints) -> Ints:
    """The rows in which the operator leads from the source to the target."""
    if (walks := _from_each(view, operator, sources)) is not None:
        return walks.row.compress(walks.node == targets.take(walks.row))
    start, end = _pairs(view, operator, sources, lambda ends: np.intersect1d(ends, targets))
    keys = row_keys([np.append(sources, start), np.append(targets, end)])
    return np.isin(keys[: len(sources)], keys[len(sources) :]).nonzero()[0]


def from_everywhere(view: View, operator: Operator, wanted: Wanted) -> Walks:
    """As `destinations`, from every node, which becomes the walk's `row`."""
    try:
        return operator.start(view._replace(budget=STEPS_PER_ROW * view.graph.size), Walks(NO_INTS, NO_INTS))
    except OverBudget:
        nodes = view.nodes()
        walks = _joined(view, operator, nodes, wanted)
        return Walks(nodes.take(walks.row), walks.node)


def destinations(view: View, operator: Operator, sources: Ints, wanted: Wanted) -> Walks:
    """Each row with each node that the operator leads to. Nodes that are not wanted may be left out."""
    walks = _from_each(view, operator, sources)
    return _joined(view, operator, sources, wanted) if walks is None else walks


def _joined(view: View, operator: Operator, sources: Ints, wanted: Wanted) -> Walks:
    start, end = _pairs(view, operator, sources, wanted)
    passed = np.isin(end, wanted(sorted_set(end))).nonzero()[0]
    order = passed.take(start.take(passed).argsort(kind="stable"))
    start, end = start.take(order), end.take(order)
    first = start.searchsorted(sources)
    count = start.searchsorted(sources, "right") - first
    view.reserve(sources, count)
    row, pair = ranges(first, count)
    return Walks(row, end.take(pair))
