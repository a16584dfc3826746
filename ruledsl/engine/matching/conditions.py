"""The `where` conditions: the order of two nodes, their distance, and comparisons of their attributes."""

from __future__ import annotations

from typing import assert_never

import numpy as np

from ruledsl.arrays import Bools, Ints, ranges
from ruledsl.compiler import ir
from ruledsl.corpus.columns import Column, encode
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.mentions import MentionNodes
from ruledsl.engine.matching.walks import View
from ruledsl.syntax.ast import OF_MENTIONS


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
            case ir.Distance():
                (low, high), (start, end) = self._reach(condition, first), self._extent(second)
                return empty | ((end >= low) & (start <= high))
            case ir.Comparison():
                pairs = zip(condition.attributes, (first, second), strict=True)
                (one, a), (other, b) = (self._values(name.text, nodes) for name, nodes in pairs)
                # The empty string comes first, so a missing value has the code 0.
                codes, _ = encode(["", *one.vocabulary.strings, *other.vocabulary.strings])
                a = codes[1:].take(one.codes.take(a))
                b = codes[1 + len(one.vocabulary) :].take(other.codes.take(b))
                holds: Bools = (a > 0) & (b > 0) & ((a == b) != condition.negated)
                return empty | holds
            case _:
                assert_never(condition)

    def near(self, distance: ir.Distance, sources: Ints, candidates: Ints) -> tuple[Ints, Ints]:
        """Each row of `sources` with each of the candidates that is within the distance."""
        start, end = self._extent(candidates)
        order = start.argsort(kind="stable")
        start, end, (low, high) = start.take(order), end.take(order), self._reach(distance, sources)
        first = np.maximum.accumulate(end).searchsorted(low)
        count = np.where(sources < 0, 0, np.maximum(start.searchsorted(high, "right") - first, 0))
        self.view.reserve(sources, count)
        row, place = ranges(first, count)
        inside = end.take(place) >= low.take(row)
        return row[inside], candidates.take(order.take(place[inside]))

    def _values(self, attribute: str, nodes: Ints) -> tuple[Column, Ints]:
        """A column, and each node's row in it."""
        if self.mentions and attribute in OF_MENTIONS:
            if not len(self.mentions.table):
                return Column.constant("", 1), np.zeros_like(nodes)
            return self.mentions.table.column(attribute), self.mentions.rows(nodes)
        return self.graph.corpus.column(attribute), self.graph.in_corpus(nodes % self.graph.size)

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
