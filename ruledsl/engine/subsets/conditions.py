"""Boolean functions of which rules are switched on, evaluated for many subsets at once.

A cube is a row with +1 for each rule that must be on, -1 for each that must be off, and 0
elsewhere. A formula is a set of cubes, and holds where one of them does. Subsets lie along the
bits of machine words, so one operation decides 64 of them.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ruledsl.arrays import Bits, Bools, Ints, changes, distinct, offsets, ranges, scramble, set_hashes

Cubes = NDArray[np.int8]

# Words of bit vectors in hand at one time: few enough to stay in the processor's cache.
WORDS_AT_ONCE = 2**19


def literal_table(subsets: Bools) -> Bits:
    """Row 2r has the subsets without rule r, and row 2r + 1 those with it. Spare bits are 0."""
    count, rules = subsets.shape
    table = np.zeros((2 * rules, -(-count // 64) * 8), np.uint8)
    on = np.packbits(np.ascontiguousarray(subsets.T), axis=1, bitorder="little")
    table[1::2, : on.shape[1]] = on
    table[0::2, : on.shape[1]] = ~on & np.packbits(np.ones(count, bool), bitorder="little")
    return table.view(np.uint64)


def unpack(bits: Bits, count: int) -> NDArray[np.uint8]:
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=count, bitorder="little")


def literal_hashes(rule: Ints, sign: Cubes) -> Bits:
    return scramble(2 * rule + (sign > 0))


def cube_hashes(cubes: Cubes) -> Bits:
    """The sum of each cube's `literal_hashes`."""
    row, rule = cubes.nonzero()
    return set_hashes(row, literal_hashes(rule, cubes[row, rule]), len(cubes))


def _reduce(operation: np.ufunc, table: Bits, members: Ints, count: Ints) -> Bits:
    """Combine rows of `table` in groups, which are `count` long (at least 1) and listed in `members`."""
    order = (-count).argsort(kind="stable")
    first, longest_first = offsets(count).take(order), count.take(order)
    result = table.take(members.take(first), axis=0)
    # In this order, the groups that have an nth member are a prefix.
    for nth, size in enumerate((-longest_first).searchsorted(-np.arange(1, count.max(initial=0))), 1):
        operation(result[:size], table.take(members.take(first[:size] + nth), axis=0), out=result[:size])
    return result.take(order.argsort(), axis=0)


def cube_bits(cubes: Cubes, table: Bits) -> Bits:
    """The subsets in each cube. Every cube has at least one literal."""
    row, rule = cubes.nonzero()
    return _reduce(
        np.bitwise_and, table, 2 * rule + (cubes[row, rule] > 0), np.bincount(row, minlength=len(cubes))
    )


class Formulas:
    """The formula of each of `size` items, given each cube's item. Equal formulas are held once."""

    def __init__(self, item: Ints, cubes: Cubes, size: int) -> None:
        hashes = scramble(cube_hashes(cubes))
        rows = distinct(hashes + scramble(item))
        item, hashes = item.take(rows), hashes.take(rows)
        _, samples, self.of_item = np.unique(
            set_hashes(item, hashes, size), return_index=True, return_inverse=True
        )
        order = item.argsort(kind="stable")
        starts = offsets(np.bincount(item, minlength=size))
        self._count = np.diff(starts).take(samples)
        self._starts = offsets(self._count)
        self._cubes = cubes.take(rows.take(order.take(ranges(starts.take(samples), self._count)[1])), axis=0)

    def __len__(self) -> int:
        return len(self._count)

    def _blocks(self, subsets: Bools, formulas: Ints) -> Iterator[tuple[Ints, Bits]]:
        table = literal_table(subsets)
        load = self._count.take(formulas).cumsum() * max(table.shape[1], 16) // WORDS_AT_ONCE
        for block in np.split(formulas, changes(load).nonzero()[0][1:]):
            count = self._count.take(block)
            bits = cube_bits(self._cubes.take(ranges(self._starts.take(block), count)[1], axis=0), table)
            yield block, _reduce(np.bitwise_or, bits, np.arange(len(bits)), count)

    def bits(self, subsets: Bools) -> Bits:
        """For each formula, the subsets in which it holds."""
        return np.concatenate([bits for _, bits in self._blocks(subsets, np.arange(len(self)))])

    def count(self, subsets: Bools, *weights: Ints) -> list[Ints]:
        """For each vector of item weights: in each subset, the total weight of the items that hold."""
        sums = [np.bincount(self.of_item, weight, len(self)).astype(np.intp) for weight in weights]
        counters = [_Counter() for _ in sums]
        for block, bits in self._blocks(subsets, np.any(sums, axis=0).nonzero()[0]):
            for counter, weight in zip(counters, sums, strict=True):
                counter.add(bits, weight.take(block))
        return [counter.total(len(subsets)) for counter in counters]


class _Counter:
    """Adds bit vectors column by column with carry-save adders, so they stay packed to the end."""

    def __init__(self) -> None:
        self._piles: dict[int, Bits] = {}  # at most two vectors that are each worth 2**level

    def add(self, bits: Bits, weights: Ints) -> None:
        level, carries = 0, list[Bits]()
        while carries or (weights >> level).any():
            pile = np.concatenate(
                [self._piles.get(level, bits[:0]), bits[(weights >> level) & 1 == 1], *carries]
            )
            carries = []
            while third := len(pile) // 3:
                a, b, c = pile[:third], pile[third : 2 * third], pile[2 * third : 3 * third]
                odd = a ^ b
                carries.append((a & b) | (odd & c))
                c ^= odd
                pile = pile[2 * third :]
            self._piles[level] = pile.copy()
            level += 1

    def total(self, count: int) -> Ints:
        total = np.zeros(count, np.intp)
        for level in range(max(self._piles, default=-1), -1, -1):
            total <<= 1
            for row in self._piles[level]:
                total += unpack(row, count)
        return total
