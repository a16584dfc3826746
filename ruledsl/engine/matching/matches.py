"""The result of matching one premise."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ruledsl.arrays import Bools, Ints, ranges
from ruledsl.corpus.entities import Mentions
from ruledsl.engine.matching.graph import Graph


@dataclass(frozen=True)
class Matches:
    """A table with a row for each match, in no particular order. -1 stands for no node.

    A pattern has a column for each of `names`. A path has no names, and its nodes in order.
    """

    columns: tuple[Ints, ...]
    required: int  # the leading columns that count as the match's nodes; the rest are `maybe` names
    names: tuple[str, ...] = ()
    label: Ints | None = None  # for a path of one edge, its label code, and otherwise -1
    # For the names that take mentions, each one's row in `entities`. Their columns have the head nodes.
    mentions: Mapping[str, Ints] = field(default_factory=dict)
    entities: Mentions | None = None

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, name: str) -> Ints:
        return self.columns[self.names.index(name)]

    def take(self, rows: Ints, shift: Ints | None = None) -> Matches:
        """The chosen rows, with their nodes moved by `shift`."""
        columns = tuple(column.take(rows) for column in self.columns)
        if shift is not None:
            columns = tuple(np.where(column < 0, -1, column + shift) for column in columns)
        label = None if self.label is None else self.label.take(rows)
        mentions = {name: column.take(rows) for name, column in self.mentions.items()}
        return Matches(columns, self.required, self.names, label, mentions, self.entities)

    def bound(self, name: str, graph: Graph) -> Bound:
        nodes = self[name]
        if not self.entities or name not in self.mentions:
            return Bound(graph, nodes)
        shift, row = nodes - graph.in_corpus(nodes), self.mentions[name]
        first = self.entities.first.take(row) + shift
        return Bound(
            graph, nodes, (first, np.where(row < 0, first - 1, self.entities.last.take(row) + shift))
        )


class Bound(NamedTuple):
    """The nodes that a name takes in some matches. For mentions, `extent` has their first and last tokens."""

    graph: Graph
    nodes: Ints
    extent: tuple[Ints, Ints] | None = None

    def tokens(self, reserve: Callable[[Ints, Ints], None] | None = None) -> tuple[Ints, Ints]:
        """Every (row, token of its node), in order."""
        if self.extent:
            first, last = self.extent
            if reserve:
                reserve(self.nodes, last - first + 1)
            return ranges(first, last - first + 1)
        present = (self.nodes >= 0).nonzero()[0]
        if len(present) == len(self.nodes):
            return self.graph.members(self.nodes, reserve)
        row, token = self.graph.members(self.nodes.take(present), reserve)
        return present.take(row), token

    def ends(self) -> tuple[Ints, Ints]:
        """Each node's first and last token. Those of an empty name mean nothing."""
        row, token = self.tokens()
        every, token = np.arange(len(self.nodes)), np.append(token, 0)
        return token[row.searchsorted(every)], token[row.searchsorted(every, "right") - 1]

    def has(self, row: Ints, token: Ints) -> Bools:
        """Whether each token belongs to the node of its row."""
        if self.extent:
            return (self.extent[0].take(row) <= token) & (token <= self.extent[1].take(row))
        found: Bools = self.graph.node_of(token) == self.nodes.take(row)
        return found
