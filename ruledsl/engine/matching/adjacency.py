"""An index from nodes to values, which is looked up for many nodes at once."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ruledsl.arrays import Ints, changes, offsets, ranges
from ruledsl.lazy import lazy

# Hears of some nodes and their numbers of values before any large table is made.
Reserve = Callable[[Ints, Ints], None] | None

# Up to this many pairs of a node and a source, comparing them all is quicker than an index.
FEW_PAIRS = 4000
_BLOCK_BITS = 7  # so that a place in a block of nodes fits a byte, beside a mark
_MARK = 1 << _BLOCK_BITS
_PLACES = np.arange(_MARK, 2 * _MARK, dtype=np.uint8)


class Adjacency:
    """Each of `size` nodes has the values in the rows where it is the `source`."""

    def __init__(self, source: Ints, values: Ints, size: int) -> None:
        self._given, self.size = (source, values), size

    @lazy
    def _sorted(self) -> tuple[Ints, Ints]:
        source, values = self._given
        if (source[1:] < source[:-1]).any():
            order = source.argsort(kind="stable")
            self._given = source.take(order), values.take(order)
        return self._given

    @lazy
    def _runs(self) -> Ints | None:
        """Where each source's values start, and then their number; None if each has one."""
        source = self._sorted[0]
        opens = changes(source)
        return None if opens.all() else np.append(opens, True).nonzero()[0]

    @lazy
    def _starts(self) -> Ints:
        return offsets(np.bincount(self._sorted[0], minlength=self.size))

    @lazy
    def _only(self) -> Ints:
        """Each node's one value, or -1."""
        source, values = self._sorted
        table = np.full(self.size, -1)
        table[source] = values
        return table

    @lazy
    def _ranks(self) -> tuple[NDArray[np.uint8], Ints]:
        """For each node, 0, or a mark and the low bits of its rank among the sources; each block's first."""
        sources = self._sorted[0] if self._runs is None else self._sorted[0].take(self._runs[:-1])
        places = np.zeros(self.size, np.uint8)
        places[sources] = np.tile(_PLACES, len(sources) // _MARK + 1)[: len(sources)]
        blocks, firsts = sources >> _BLOCK_BITS, np.zeros(self.size // _MARK + 1, np.intp)
        opening = changes(blocks).nonzero()[0]
        firsts[blocks.take(opening)] = opening
        return places, firsts

    def _ranked(self, nodes: Ints) -> tuple[Ints, Ints]:
        """The rows of the nodes that are sources, and their ranks.

        A table over all nodes beats binary search, and one of bytes is cheap to keep for each label.
        """
        places, firsts = self._ranks
        place = places.take(nodes)
        rows = (place > 0).nonzero()[0]
        rank = firsts.take(nodes.take(rows) >> _BLOCK_BITS)
        rank += (place.take(rows) - rank.astype(np.uint8)) & np.uint8(_MARK - 1)
        return rows, rank

    def follow(self, nodes: Ints, reserve: Reserve = None) -> tuple[Ints, Ints]:
        """Every (row of `nodes`, value of that node), by row and then in the order given."""
        source, values = self._given
        if len(nodes) * len(source) < FEW_PAIRS:
            rows, found = (nodes[:, None] == source).nonzero()
            return rows, values.take(found)
        source, values = self._sorted
        dense = 4 * len(source) > self.size
        if dense and self._runs is None:
            found = self._only.take(nodes)
            rows = (found >= 0).nonzero()[0]
            return rows, found.take(rows)
        if dense or len(nodes) < 200 + self.size // 500:
            if dense:
                first, end = self._starts.take(nodes), self._starts[1:].take(nodes)
            else:
                first, end = source.searchsorted(nodes), source.searchsorted(nodes, "right")
            rows = (end > first).nonzero()[0]
            first, end = first.take(rows), end.take(rows)
        else:
            rows, rank = self._ranked(nodes)
            if self._runs is None:
                return rows, values.take(rank)
            first, end = self._runs.take(rank), self._runs[1:].take(rank)
        if (count := end - first).sum() > len(count):
            if reserve:
                reserve(nodes.take(rows), count)
            found, first = ranges(first, count)
            rows = rows.take(found)
        return rows, values.take(first)
