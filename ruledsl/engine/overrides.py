"""Which matches an overriding rule suppresses."""

from __future__ import annotations

import numpy as np

from ruledsl.arrays import Bools
from ruledsl.engine.matching.adjacency import Adjacency
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matcher import Matcher
from ruledsl.engine.matching.matches import Matches
from ruledsl.engine.matching.walks import TooManyMatches, View


def covered(graph: Graph, matches: Matches, covers: Matches, overrider: Matcher) -> Bools:
    """Which of `matches` have all their nodes in one of `covers`, the matches of `overrider`."""
    result = np.zeros(len(matches), bool)
    if not len(matches) or not len(covers):
        return result
    columns = covers.columns[: covers.required]
    nodes = np.concatenate(columns)
    used = (nodes >= 0).nonzero()[0]
    index = Adjacency(nodes.take(used), used % len(covers), graph.size)
    try:
        rows, cover = index.follow(matches.columns[0], View(graph, graph.parse).reserve)
    except TooManyMatches as excess:
        raise overrider.refusal(graph, excess) from None
    for column in matches.columns[1 : matches.required]:
        node = column.take(rows)
        inside = node < 0
        for other in columns:
            inside |= other.take(cover) == node
        rows, cover = rows[inside], cover[inside]
    result[rows] = True
    return result
