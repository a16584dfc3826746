"""The `where` conditions: the order, distance, edges, identity and attributes of two nodes."""

from __future__ import annotations

from typing import assert_never

import numpy as np

from ruledsl.arrays import Bools, Ints, ranges
from ruledsl.compiler import ir
from ruledsl.corpus.columns import Column, encode
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.mentions import MentionNodes
from ruledsl.engine.matching.walks import View
from ruledsl.syntax.attributes import OF_MENTIONS


class Conditions:
    """The conditions in one view. With `mentions`, a node may be one."""

    def __init__(self, view: View, mentions: MentionNodes | None) -> None:
        self.view, self.graph, self.mentions = view, view.graph, mentions

    def hold(self, condition: ir.Condition, first: Ints, second: Ints) -> Bools:
        """For each pair of nodes. A condition on an empty name holds."""
        empty = (first < 0) | (second < 0)
        match condition:
            case ir.Order():
                size = self.graph.size
                return empty | (first % size < second % size if self.mentions else first < second)
            case ir.Crossing():
                (a, b), (c, d) = self._edge(first), self._edge(second)
                crossing: Bools = ((a < c) & (c < b) & (b < d)) | ((c < a) & (a < d) & (d < b))
                return empty | crossing
            case ir.Identity():
                same = self.same(first, second)
                return empty | {"=": same, "!=": ~same, "may be": ~empty}[condition.sign]
            case ir.Distance():
                (low, high), (start, end) = self._reach(condition, first), self._extent(second)
                return empty | ((end >= low) & (start <= high))
            case ir.Comparison():
                pairs = zip(condition.attributes, (first, second), strict=True)
                one, other = (self._values(name.text, nodes) for name, nodes in pairs)
                # The empty string comes first, so a missing value has the code 0.
                codes, _ = encode(["", *one.vocabulary.strings, *other.vocabulary.strings])
                a = codes[1:].take(one.codes)
                b = codes[1 + len(one.vocabulary) :].take(other.codes)
                holds: Bools = (a > 0) & (b > 0) & ((a == b) != condition.negated)
                return empty | holds
            case _:
                assert_never(condition)

    def same(self, one: Ints, other: Ints) -> Bools:
        same: Bools = self.mentions.coincide(one, other) if self.mentions else one == other
        return same

    def _edge(self, nodes: Ints) -> tuple[Ints, Ints]:
        """The left and the right end of the edge from each node's head. A root's has no length."""
        token = nodes % self.graph.size
        head = self.graph.heads.take(token)
        head = np.where(head < 0, token, head)
        return np.minimum(token, head), np.maximum(token, head)

    def near(self, distance: ir.Distance, sources: Ints, candidates: Ints) -> tuple[Ints, Ints]:
        """Each row of `sources` with each of the candidates that is within the distance."""
        if not isinstance(distance, ir.Crossing):
            return self._near(distance, sources, candidates)
        # Few edges cross any, which saves pairing all the words of each sentence.
        rows, kept = (
            self.graph.parse.crossed.take(each, mode="wrap").nonzero()[0] for each in (sources, candidates)
        )
        row, node = self._near(distance, sources.take(rows), candidates.take(kept))
        return rows.take(row), node

    def _near(self, distance: ir.Distance, sources: Ints, candidates: Ints) -> tuple[Ints, Ints]:
        start, end = self._extent(candidates)
        order = start.argsort(kind="stable")
        start, end, (low, high) = start.take(order), end.take(order), self._reach(distance, sources)
        first = np.maximum.accumulate(end).searchsorted(low)
        count = np.where(sources < 0, 0, np.maximum(start.searchsorted(high, "right") - first, 0))
        self.view.reserve(sources, count)
        row, place = ranges(first, count)
        inside = end.take(place) >= low.take(row)
        return row[inside], candidates.take(order.take(place[inside]))

    def _values(self, attribute: str, nodes: Ints) -> Column:
        if self.mentions and attribute in OF_MENTIONS:
            if not len(self.mentions.table):
                return Column.constant("", len(nodes))
            return self.mentions.table.column(attribute).take(self.mentions.rows(nodes))
        return self.graph.values(attribute, nodes % self.graph.size)

    def _extent(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Each node's first and last token."""
        first, last = _bounds(self.graph, nodes % self.graph.size)
        if self.mentions:
            mention = self.mentions.mention(nodes)
            first = np.where(mention < 0, first, np.append(self.mentions.first, 0).take(mention))
            last = np.where(mention < 0, last, np.append(self.mentions.last, 0).take(mention))
        return first, last

    def _reach(self, distance: ir.Distance, nodes: Ints) -> tuple[Ints, Ints]:
        """The first and the last token within a distance of each node."""
        corpus, (first, last) = self.graph.corpus, self._extent(nodes)
        shift = first - self.graph.in_corpus(first)
        earliest = latest = sentence = corpus.sentence.take(first - shift)
        if distance.crosses_sentences:
            document = corpus.document.take(sentence)
            earliest = corpus.document_starts.take(document)
            latest = corpus.document_starts.take(document + 1) - 1
        if distance.unit == "sentence":
            earliest = np.maximum(earliest, sentence - distance.most)
            latest = np.minimum(latest, sentence + distance.most)
        low, high = corpus.starts.take(earliest) + shift, corpus.starts.take(latest + 1) - 1 + shift
        if distance.unit == "word":
            return np.maximum(low, first - distance.most), np.minimum(high, last + distance.most)
        return low, high


def _bounds(graph: Graph, nodes: Ints) -> tuple[Ints, Ints]:
    first, last = nodes.copy(), nodes.copy()
    if graph.node is not None:
        row, token = graph.members(nodes)
        np.minimum.at(first, row, token)
        np.maximum.at(last, row, token)
    return first, last
