"""NumPy array types, and the grouping and hashing operations that the columnar code shares."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Bits = NDArray[np.uint64]

NO_INTS: Ints = np.empty(0, np.intp)
FEW_CODES = 6  # `marked` compares with this many, and looks more up


def ranges(first: Ints, count: Ints) -> tuple[Ints, Ints]:
    """Unroll the ranges `first[i] : first[i] + count[i]` into (i, position) rows.

    >>> [column.tolist() for column in ranges(np.array([5, 9, 2]), np.array([2, 0, 1]))]
    [[0, 0, 2], [5, 6, 2]]
    """
    rows = np.arange(len(count)).repeat(count)
    return rows, (first - count.cumsum() + count).take(rows) + np.arange(len(rows))


def changes(values: NDArray[Any]) -> Bools:
    """Mark the first element of each run of equal values."""
    marks = np.empty(len(values), bool)
    marks[:1] = True
    np.not_equal(values[1:], values[:-1], out=marks[1:])
    return marks


def offsets(count: Ints) -> Ints:
    """Where each group starts, and then the total, given the groups' sizes."""
    result = np.zeros(len(count) + 1, np.intp)
    count.cumsum(out=result[1:])
    return result


def increasing(keys: Ints | Bits) -> bool:
    return len(keys) < 2 or bool((keys[1:] > keys[:-1]).all())


def sorted_set(keys: Ints) -> Ints:
    """The distinct keys in order. This is several times quicker than `np.unique`."""
    if increasing(keys):
        return keys
    keys = np.sort(keys)
    return keys.compress(changes(keys))


def distinct(keys: Ints | Bits) -> Ints:
    """The first row with each key, in key order."""
    order = keys.argsort(kind="stable")
    return order[changes(keys.take(order))]


def row_keys(columns: Sequence[Ints]) -> Ints:
    """One integer a row that compares as the rows do. Values are -1 or more."""
    keys = columns[0].astype(np.int64) + 1
    for column in columns[1:]:
        radix = int(column.max(initial=0)) + 2
        if (int(keys.max(initial=0)) + 1) * radix >= 2**63:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * radix + column + 1
    return keys


def scramble(values: Ints | Bits) -> Bits:
    """Well-mixed 64-bit hashes (SplitMix64), so that a sum of them identifies a set."""
    mixed: Bits = values.astype(np.uint64)
    mixed += np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def set_hashes(groups: Ints, hashes: Bits, size: int) -> Bits:
    """A hash for each of `size` groups that depends on its members and not on their order."""
    sums = np.zeros(size, np.uint64)
    np.add.at(sums, groups, hashes)
    return sums


def marked(codes: Ints, mask: Bools) -> Bools:
    """`mask[codes]`. A few comparisons are many times quicker than the look-up."""
    if len(codes) < 1000 or not 0 < len(wanted := mask.nonzero()[0].tolist()) <= FEW_CODES:
        return mask.take(codes)
    found: Bools = codes == wanted[0]
    for code in wanted[1:]:
        found |= codes == code
    return found


def positions(codes: Ints, mask: Bools) -> Ints:
    """Where `mask[codes]` holds."""
    return marked(codes, mask).nonzero()[0]
