"""A table of walks in progress, and the view of the graph that they run in."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ruledsl import limits
from ruledsl.arrays import NO_INTS, Ints, increasing, sorted_set
from ruledsl.engine.matching.budget import claim
from ruledsl.engine.matching.edges import Edges
from ruledsl.engine.matching.graph import Graph

NODE_BITS = 34  # of a key; mentions have numbers beyond the graph's size


class TooManyMatches(Exception):
    """One sentence is past the limit. The matcher adds the rule's name."""

    def __init__(self, token: int) -> None:
        self.token = token


class OverBudget(Exception):
    """An operator needs more rows than its caller allowed, who has another way to apply it."""


class View(NamedTuple):
    """A graph as a premise sees it. A `complete` one, for negations, hides no dropped or merged token."""

    graph: Graph
    edges: Edges
    complete: bool = False
    within: int | None = None  # the most edges in a walk
    budget: int | None = None  # the most rows in a table of walks

    @classmethod
    def of(cls, graph: Graph, complete: bool = False) -> View:
        return cls(graph, graph.complete if complete else graph.visible, complete)

    def parse(self) -> Edges:
        """The edges in this view that are no links."""
        return self.graph.complete_parse if self.complete else self.graph.visible_parse

    def nodes(self, tokens: Ints | None = None) -> Ints:
        """Those of some tokens, or of all, that are nodes in this view."""
        tokens = np.arange(self.graph.size) if tokens is None else tokens
        return tokens if self.complete else self.graph.live(tokens)

    def spend(self, rows: int) -> None:
        if self.budget is not None and rows > self.budget:
            raise OverBudget

    def reserve(self, nodes: Ints, count: Ints | int, width: int = 1) -> None:
        """Stop before making `count` rows for each of `nodes`, if that is too many for some sentence."""
        # A long path takes the memory of several short ones.
        weight = 1 + width // 8
        total = len(nodes) * count if isinstance(count, int) else int(count.sum())
        self.spend(total * weight)
        if total * weight > limits.MATCHES_PER_SENTENCE:
            rows = np.bincount(
                self.graph.sentence.take(nodes % self.graph.size), np.broadcast_to(count, len(nodes))
            )
            if rows.max() * weight > limits.MATCHES_PER_SENTENCE:
                raise TooManyMatches(int(self.graph.starts[rows.argmax()]))
            claim(total * weight)


def head_nodes(view: View, nodes: Ints) -> Ints:
    """The nodes with each mention replaced by its head."""
    return np.where(nodes < 0, -1, nodes % view.graph.size)


class Walks(NamedTuple):
    """Each walk set out from `row` of some table and now stands at `node`.

    A walk that may not visit a node twice has a `trail`: its nodes in order, with -1 in unused
    columns. Where wanted, `labels` has its edges as 2 * label code, plus 1 for a step up.
    """

    row: Ints
    node: Ints
    trail: tuple[Ints, ...] = ()
    labels: tuple[Ints, ...] | None = None

    @classmethod
    def at(cls, nodes: Ints) -> Walks:
        return cls(np.arange(len(nodes)), nodes)

    @property
    def size(self) -> int:
        return len(self.node)

    def take(self, rows: Ints) -> Walks:
        if not self.trail:
            return Walks(self.row.take(rows), self.node.take(rows))
        return Walks(
            self.row.take(rows),
            self.node.take(rows),
            tuple([column.take(rows) for column in self.trail]),
            None if self.labels is None else tuple([column.take(rows) for column in self.labels]),
        )

    def none(self) -> Walks:
        return self.take(NO_INTS)

    def lengths(self) -> Ints:
        """The number of edges in each trail."""
        lengths = np.full(self.size, -1, np.int16)
        for column in self.trail:
            lengths += column >= 0
        return lengths

    def keys(self) -> Ints:
        return self.row << NODE_BITS | self.node

    def distinct(self) -> Walks:
        """One walk for each start and end, unless the route matters."""
        if self.trail or increasing(self.row):
            return self
        keys = sorted_set(self.keys())
        return Walks(keys >> NODE_BITS, keys & (1 << NODE_BITS) - 1)


def stack(parts: Sequence[Walks]) -> Walks:
    """The walks of several tables in one."""
    if len(parts) > 1:
        parts = [part for part in parts if len(part.node)] or parts[:1]
    if len(parts) == 1:
        return parts[0]

    def padded(tables: list[tuple[Ints, ...]]) -> tuple[Ints, ...]:
        return tuple(
            np.concatenate(
                [
                    t[i] if i < len(t) else np.full(part.size, -1)
                    for t, part in zip(tables, parts, strict=True)
                ]
            )
            for i in range(max(map(len, tables)))
        )

    return Walks(
        np.concatenate([part.row for part in parts]),
        np.concatenate([part.node for part in parts]),
        padded([part.trail for part in parts]),
        None if parts[0].labels is None else padded([part.labels or () for part in parts]),
    )
