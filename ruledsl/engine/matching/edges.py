"""Labelled edges, and the indexes that follow them from many nodes at once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ruledsl.arrays import Bools, Ints, changes, offsets, positions, ranges
from ruledsl.compiler.ir import Values
from ruledsl.corpus.columns import Vocabulary
from ruledsl.corpus.heads import crossed
from ruledsl.lazy import lazy
from ruledsl.syntax.ast import NEXT

# None stands for `_`.
Labels = Values | None

# Up to this many pairs of a node and an edge, comparing them all is quicker than an index.
FEW_PAIRS = 4000
_BLOCK_BITS = 7  # so that a place in a block of nodes fits a byte


class Adjacency:
    """An index from nodes to values, each node having any number of them."""

    def __init__(self, source: Ints, values: Ints, size: int) -> None:
        if (source[1:] < source[:-1]).any():
            order = source.argsort(kind="stable")
            source, values = source.take(order), values.take(order)
        self.source, self.values, self.size = source, values, size

    @lazy
    def _starts(self) -> Ints:
        return offsets(np.bincount(self.source, minlength=self.size))

    @lazy
    def _runs(self) -> tuple[Ints, Ints, Ints]:
        first = changes(self.source).nonzero()[0]
        return self.source.take(first), first, np.diff(first, append=len(self.source))

    @lazy
    def _ranks(self) -> tuple[NDArray[np.uint8], Ints]:
        """For each node, its place among its block's sources, or 0. For each block, the run before it."""
        sources = self._runs[0]
        block = sources >> _BLOCK_BITS
        before = offsets(np.bincount(block)) - 1
        places = np.zeros(self.size, np.uint8)
        places[sources] = np.arange(len(sources)) - before.take(block)
        return places, before

    def _find(self, nodes: Ints) -> tuple[Ints, Ints, Ints | None]:
        """For the nodes that are sources: their rows, where their values start, and how many they have.

        The last is None if it is known to be one each.
        """
        if 4 * len(self.source) > self.size:
            first, end = self._starts.take(nodes), self._starts[1:].take(nodes)
        elif len(nodes) < 200 + self.size // 500:
            first, end = self.source.searchsorted(nodes), self.source.searchsorted(nodes, "right")
        else:
            return self._find_many(nodes)
        rows = (end > first).nonzero()[0]
        first = first.take(rows)
        return rows, first, end.take(rows) - first

    def _find_many(self, nodes: Ints) -> tuple[Ints, Ints, Ints | None]:
        """A table over all tokens beats binary search, and one of bytes is cheap to keep for each label."""
        (sources, first, count), (places, before) = self._runs, self._ranks
        place = places.take(nodes)
        rows = (place > 0).nonzero()[0]
        run = before.take(nodes.take(rows) >> _BLOCK_BITS) + place.take(rows)
        return (
            (rows, run, None)
            if len(sources) == len(self.source)
            else (rows, first.take(run), count.take(run))
        )

    def follow(self, nodes: Ints, reserve: Callable[[Ints, Ints], None] | None = None) -> tuple[Ints, Ints]:
        """Every (row of `nodes`, value of that node)."""
        rows, first, count = self._find(nodes)
        if count is not None and count.sum() > len(count):
            if reserve:
                reserve(nodes.take(rows), count)
            found, first = ranges(first, count)
            rows = rows.take(found)
        return rows, self.values.take(first)


@dataclass(eq=False)
class Edges:
    """Edges among `size` tokens, with no loops. In a `tree`, no two routes lead down to one node."""

    head: Ints
    dependent: Ints
    label: Ints
    labels: Vocabulary
    size: int
    tree: bool
    # Where links are all that keeps these edges from being a tree, those links.
    links: Edges | None = None
    _counts: dict[Labels, int] = field(default_factory=dict, init=False)
    _drifts: dict[Labels, frozenset[bool]] = field(default_factory=dict, init=False)
    _subsets: dict[Labels, Edges] = field(default_factory=dict, init=False)
    _adjacencies: dict[bool, Adjacency] = field(default_factory=dict, init=False)

    def with_edges(self, head: Ints, dependent: Ints, label: Ints, tree: bool = False) -> Edges:
        return Edges(head, dependent, label, self.labels, self.size, tree)

    def mask(self, labels: Labels) -> Bools:
        """Which label codes are meant. Only its own name selects the word-order edge."""
        mask = np.ones(len(self.labels), bool) if labels is None else self.labels.mask(labels)
        if (labels is None or (labels.regexes and NEXT not in labels.words)) and NEXT in self.labels.codes:
            mask = mask.copy()
            mask[self.labels.codes[NEXT]] = False
        return mask

    @lazy
    def _label_counts(self) -> list[int]:
        counts: list[int] = np.bincount(self.label, minlength=len(self.labels)).tolist()
        return counts

    @lazy
    def heads(self) -> Ints:
        """In a tree, each token's head, or -1."""
        heads = np.full(self.size, -1)
        heads[self.dependent] = self.head
        return heads

    @lazy
    def crossed(self) -> Bools:
        """In a tree, whether the edge from each token's head crosses another."""
        return crossed(self.heads)

    def count(self, labels: Labels) -> int:
        count = self._counts.get(labels)
        if count is None:
            plain = labels and not labels.regexes
            codes = self.labels.find(labels) if labels and plain else self.mask(labels).nonzero()[0].tolist()
            count = self._counts[labels] = sum(map(self._label_counts.__getitem__, codes))
        return count

    def drift(self, labels: Labels) -> frozenset[bool]:
        """The ways in which these edges run: True for a dependent after its head, False for one before."""
        if labels not in self._drifts:
            head, dependent = self.among(labels).head, self.among(labels).dependent
            found = {True: (head <= dependent).any(), False: (head >= dependent).any()}
            self._drifts[labels] = frozenset(way for way in found if found[way])
        return self._drifts[labels]

    def form_tree(self, labels: Labels) -> bool:
        """Whether the edges with these labels are known to form a tree."""
        return self.tree or (self.links is not None and not self.links.count(labels))

    @lazy
    def _narrow_label(self) -> Ints:
        """A scan of bytes is several times quicker."""
        return self.label.astype(np.int8) if len(self.labels) < 128 else self.label

    def select(self, labels: Labels) -> Ints:
        """Which edges have these labels."""
        return positions(self._narrow_label, self.mask(labels))

    def among(self, labels: Labels) -> Edges:
        """The edges with these labels, in arrays of their own, which fit the processor's cache."""
        if self.count(labels) == len(self.head):
            return self
        if labels not in self._subsets:
            chosen = self.select(labels)
            ends = self.head.take(chosen), self.dependent.take(chosen)
            self._subsets[labels] = self.with_edges(*ends, self._narrow_label.take(chosen).astype(np.int32))
        return self._subsets[labels]

    def follow(
        self, down: bool, nodes: Ints, reserve: Callable[[Ints, Ints], None] | None = None
    ) -> tuple[Ints, Ints]:
        """Every (row of `nodes`, edge that leaves that node), by row and then by edge.

        `reserve` hears of the nodes and their numbers of edges before any large table is made.
        """
        source = self.head if down else self.dependent
        if len(nodes) * len(source) < FEW_PAIRS:
            rows, found = (nodes[:, None] == source).nonzero()
            return rows, found
        if down not in self._adjacencies:
            self._adjacencies[down] = Adjacency(source, np.arange(len(source)), self.size)
        return self._adjacencies[down].follow(nodes, reserve)
