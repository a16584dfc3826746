"""What the matches of `link`, `drop` and `merge` rules do to the graph."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ruledsl.arrays import Ints
from ruledsl.compiler import ir
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matches import Matches


def apply_edits(graph: Graph, fired: Sequence[tuple[ir.Action, Matches]]) -> Graph:
    """Carry out the actions of one stage together. An empty name takes no part."""
    fired = [(action, matches) for action, matches in fired if len(matches)]
    if links := [(action, matches) for action, matches in fired if isinstance(action, ir.Link)]:
        head = np.concatenate([matches[link.head.text] for link, matches in links])
        dependent = np.concatenate([matches[link.dependent.text] for link, matches in links])
        label = np.arange(len(links)).repeat([len(matches) for _, matches in links])
        both = (head >= 0) & (dependent >= 0)
        return graph.link(head[both], dependent[both], label[both], [link.label for link, _ in links])
    if drops := [matches[action.variable.text] for action, matches in fired if isinstance(action, ir.Drop)]:
        nodes = np.concatenate(drops)
        return graph.drop(nodes[nodes >= 0])
    if pairs := [pair for action, m in fired if isinstance(action, ir.Merge) for pair in _pairs(action, m)]:
        left, right = map(np.concatenate, zip(*pairs, strict=True))
        return graph.merge(left[right >= 0], right[right >= 0])
    return graph


def _pairs(merge: ir.Merge, matches: Matches) -> list[tuple[Ints, Ints]]:
    """Each node to be merged, beside one of its match that is not empty."""
    columns = [matches[name.text] for name in merge.variables] or matches.columns
    anchor = np.maximum.reduce(columns)
    return [(anchor, column) for column in columns]
