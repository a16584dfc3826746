"""Boolean functions of which rules are switched on, evaluated for many subsets at once.

A cube is a row with +1 for each rule that must be on, -1 for each that must be off, and 0
elsewhere. A formula is a set of cubes, and holds where one of them does. Subsets lie along the
bits of machine words, so one operation decides 64 of them.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruledsl.arrays import Bits, Bools, Ints, changes, distinct, offsets, ranges, scramble, set_hashes
from ruledsl.lazy import lazy

Cubes = NDArray[np.int8]

# Words of bit vectors in hand at one time: few enough to stay in the processor's cache.
WORDS_AT_ONCE = 2**19
# Up to this many subsets are counted sooner one by one than as bits.
FEW_SUBSETS = 16


def _packed_columns(table: Bools) -> NDArray[np.uint8]:
    """Each column as bits. Eight rows are packed first, which leaves an eighth of the bytes to transpose."""
    packed = np.zeros((-(-len(table) // 8), table.shape[1]), np.uint8)
    for bit in range(8):
        rows = table[bit::8].view(np.uint8)
        packed[: len(rows)] |= rows * np.uint8(1 << bit)
    return packed.T


def literal_table(subsets: Bools) -> Bits:
    """Row 2r has the subsets without rule r, and row 2r + 1 those with it. Spare bits are 0."""
    count, rules = subsets.shape
    table = np.zeros((2 * rules, -(-count // 64) * 8), np.uint8)
    on = np.ascontiguousarray(_packed_columns(subsets))
    table[1::2, : on.shape[1]] = on
    table[0::2, : on.shape[1]] = ~on & np.packbits(np.ones(count, bool), bitorder="little")
    return table.view(np.uint64)


def unpack(bits: Bits, count: int) -> NDArray[np.uint8]:
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=count, bitorder="little")


def literal_hashes(rule: Ints, sign: Cubes) -> Bits:
    return scramble(2 * rule + (sign > 0))


def _literals(cubes: Cubes) -> tuple[Ints, Ints]:
    """Each literal's cube, and its row in a `literal_table`."""
    place = np.flatnonzero(cubes != 0)
    row, rule = np.divmod(place, cubes.shape[1])
    return row, 2 * rule + (cubes.take(place) > 0)


def cube_hashes(cubes: Cubes) -> Bits:
    """The sum of each cube's `literal_hashes`."""
    row, literals = _literals(cubes)
    return set_hashes(row, scramble(literals), len(cubes))


def _reduce(operation: np.ufunc, table: Bits, members: Ints, count: Ints) -> Bits:
    """Combine rows of `table` in groups, which are `count` long (at least 1) and listed in `members`."""
    if table.shape[1] == 1:
        return operation.reduceat(table[:, 0].take(members), offsets(count)[:-1])[:, None]
    order = (-count).argsort(kind="stable")
    first, longest_first = offsets(count).take(order), count.take(order)
    result = table.take(members.take(first), axis=0)
    # In this order, the groups that have an nth member are a prefix.
    for nth, size in enumerate((-longest_first).searchsorted(-np.arange(1, count.max(initial=0))), 1):
        operation(result[:size], table.take(members.take(first[:size] + nth), axis=0), out=result[:size])
    return result.take(order.argsort(), axis=0)


def cube_bits(cubes: Cubes, table: Bits) -> Bits:
    """The subsets in each cube. Every cube has at least one literal."""
    row, literals = _literals(cubes)
    return _reduce(np.bitwise_and, table, literals, np.bincount(row, minlength=len(cubes)))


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
        kept = rows.take(order.take(ranges(starts.take(samples), self._count)[1]))
        # A cube names few of the rules, so only its literals are held.
        self._cube, self._literals = _literals(cubes.take(kept, axis=0))
        self._length = np.bincount(self._cube, minlength=len(kept))
        self._first = offsets(self._length)

    def __len__(self) -> int:
        return len(self._count)

    def _blocks(self, subsets: Bools, formulas: Ints) -> Iterator[tuple[Ints, Bits]]:
        table = literal_table(subsets)
        load = self._count.take(formulas).cumsum() * max(table.shape[1], 16) // WORDS_AT_ONCE
        for block in np.split(formulas, changes(load).nonzero()[0][1:]):
            count = self._count.take(block)
            cubes = ranges(self._starts.take(block), count)[1]
            length = self._length.take(cubes)
            literals = self._literals.take(ranges(self._first.take(cubes), length)[1])
            bits = _reduce(np.bitwise_and, table, literals, length)
            yield block, _reduce(np.bitwise_or, bits, np.arange(len(bits)), count)

    def bits(self, subsets: Bools) -> Bits:
        """For each formula, the subsets in which it holds."""
        if len(subsets) <= 64:
            bits = _reduce(np.bitwise_and, literal_table(subsets), self._literals, self._length)
            return _reduce(np.bitwise_or, bits, np.arange(len(bits)), self._count)
        return np.concatenate([bits for _, bits in self._blocks(subsets, np.arange(len(self)))])

    def count(self, subsets: Bools, *weights: Ints) -> list[Ints]:
        """For each vector of item weights: in each subset, the total weight of the items that hold."""
        sums = list(map(self._summed, weights))
        if len(subsets) <= FEW_SUBSETS:
            return list(np.array(sums) @ unpack(self.bits(subsets), len(subsets)))
        counters = [_Counter() for _ in sums]
        for block, bits in self._blocks(subsets, np.any(sums, axis=0).nonzero()[0]):
            for counter, weight in zip(counters, sums, strict=True):
                counter.add(bits, weight.take(block))
        return [counter.total(len(subsets)) for counter in counters]

    def _summed(self, weight: Ints) -> Ints:
        return np.bincount(self.of_item, weight, len(self)).astype(np.intp)

    @lazy
    def _mentions(self) -> tuple[Ints, Ints, Any, Any, Any]:
        """The rule and formula of each mention of a rule, and matrices that sum over the literals of each
        cube, the cubes of each formula, and the literals of each mention."""
        owner, size = np.arange(len(self)).repeat(self._count), max(len(self), 1)
        keys, mention = np.unique(self._literals // 2 * size + owner.take(self._cube), return_inverse=True)
        sums = _summing(self._cube, len(owner)), _summing(owner, len(self)), _summing(mention, len(keys))
        return keys // size, keys % size, *sums

    def count_around(self, centres: Bools, *weights: Ints) -> list[Ints]:
        """As `count`, in [centre, 1 + rule]: for each centre, and then for it with each rule switched.

        A switch changes only the formulas that name its rule, so the time does not grow with the other rules.
        """
        rule, formula, by_cube, by_formula, by_mention = self._mentions
        sums = [self._summed(weight).astype(np.int32) for weight in weights]
        by_rule = [_summing(1 + rule, 1 + centres.shape[1], each.take(formula)) for each in sums]
        totals = np.zeros((len(sums), len(centres), 1 + centres.shape[1]), np.intp)
        step = max(WORDS_AT_ONCE // max(len(self._literals), 1), 16)
        for start in range(0, len(centres), step):
            block = centres[start : start + step].T
            unmet = np.stack([block, ~block], axis=1).reshape(-1, block.shape[1]).take(self._literals, axis=0)
            lacking = np.minimum(by_cube @ unmet, 2).astype(np.int8)
            holding = by_formula @ (lacking == 0)
            # A switch breaks a cube that holds, and completes one that lacks only this literal.
            lacking = lacking.take(self._cube, axis=0)
            gained = by_mention @ np.subtract((lacking == 1) & unmet, lacking == 0, dtype=np.int8)
            before = holding.take(formula, axis=0)
            change = np.subtract(before + gained > 0, before > 0, dtype=np.int32)
            for total, weight, summing in zip(totals, sums, by_rule, strict=True):
                total[start : start + step] = (summing @ change + np.einsum("f,fc", weight, holding > 0)).T
        return list(totals)


def _summing(group: Ints, groups: int, weights: Ints | None = None) -> Any:
    """The sparse matrix whose product with a table sums its rows by group."""
    from scipy.sparse import csr_array

    values = np.ones(len(group), np.int32) if weights is None else weights
    return csr_array((values, (group, np.arange(len(group)))), (groups, len(group)))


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
