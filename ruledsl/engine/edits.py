"""What the matches of `set`, `attach`, `link`, `drop` and `merge` rules do to the graph."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ruledsl.arrays import Ints
from ruledsl.compiler import ir
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matches import Matches
from ruledsl.engine.rewrites import Refuse, attach, set_values


def apply_edits(graph: Graph, fired: Sequence[tuple[ir.Action, Matches]], refuse: Refuse = None) -> Graph:
    """Carry out the actions of one stage together. An empty name takes no part."""
    fired = [(action, matches) for action, matches in fired if len(matches)]
    if assignments := [(each, m) for a, m in fired if isinstance(a, ir.Set) for each in a.assignments]:
        return set_values(graph, assignments, refuse)
    if attachments := [(each, m) for a, m in fired if isinstance(a, ir.Attach) for each in a.attachments]:
        return attach(graph, attachments, refuse)
    if links := [(action, matches) for action, matches in fired if isinstance(action, ir.Link)]:
        head = np.concatenate([matches[link.head.text] for link, matches in links])
        dependent = np.concatenate([matches[link.dependent.text] for link, matches in links])
        label = np.arange(len(links)).repeat([len(matches) for _, matches in links])
        both = (head >= 0) & (dependent >= 0)
        return graph.link(head[both], dependent[both], label[both], [link.label for link, _ in links])
    if drops := [_nodes(graph, m, a.variable.text)[1] for a, m in fired if isinstance(a, ir.Drop)]:
        return graph.drop(np.concatenate(drops))
    if pairs := [pair for a, m in fired if isinstance(a, ir.Merge) for pair in _pairs(graph, a, m)]:
        left, right = map(np.concatenate, zip(*pairs, strict=True))
        return graph.merge(left[right >= 0], right[right >= 0])
    return graph


def _nodes(graph: Graph, matches: Matches, name: str) -> tuple[Ints, Ints]:
    """Each row with its node, if it has one, or with all the nodes of its mention."""
    if name in matches.mentions:
        row, token = matches.bound(name, graph).tokens()
        return row, graph.node_of(token)
    row = (matches[name] >= 0).nonzero()[0]
    return row, matches[name].take(row)


def _pairs(graph: Graph, merge: ir.Merge, matches: Matches) -> list[tuple[Ints, Ints]]:
    """Each node to be merged, beside one of its match that is not empty."""
    names = [name.text for name in merge.variables] or matches.names
    columns = [matches[name] for name in names] or matches.columns
    anchor = np.maximum.reduce(columns)
    words = (_nodes(graph, matches, name) for name in names if name in matches.mentions)
    return [*((anchor, column) for column in columns), *((anchor.take(row), node) for row, node in words)]
