"""The tab-separated fields of CoNLL-U rows as codes and numbers, with no string made for each field."""

from __future__ import annotations

import re

import numpy as np

from ruledsl.arrays import Bits, Bools, Ints, scramble
from ruledsl.corpus.columns import Column, Encoded, Vocabulary

PADDING = bytes(8)  # The buffer ends in this, so that eight bytes can be loaded anywhere.

_MASKS = np.array([256**size - 1 for size in range(9)], np.uint64)
_MOST_LOADS = 16  # The rest of a longer field is hashed by Python.
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


def _loads(data: bytes) -> Bits:
    """The eight bytes from each position on, as one number."""
    return np.ndarray(len(data) - 7, "<u8", data, strides=(1,))


def _keys(data: bytes, start: Ints, size: Ints) -> Bits:
    """A field of up to eight bytes is its own key. A longer one gets a 64-bit hash."""
    loads = _loads(data)
    keys = loads[start] & _MASKS.take(size, mode="clip")
    rows = np.flatnonzero(size > 8)
    start, left = start.take(rows), size.take(rows) - 8
    hashes = keys.take(rows) + left.astype(np.uint64) * _SPREAD
    for _ in range(_MOST_LOADS):
        if not len(rows):
            break
        # The last load overlaps the one before it, so that it needs no mask.
        start, left = start + np.minimum(left, 8), left - 8
        keys[rows] = hashes = scramble(hashes) + loads[start]
        more = np.flatnonzero(left > 0)
        rows, start, left, hashes = rows.take(more), start.take(more), left.take(more), hashes.take(more)
    tails = pieces(data, start, start + left + 8)
    keys[rows] += np.fromiter(map(hash, tails), np.int64, len(rows)).view(np.uint64)
    return keys


def _group(keys: Bits) -> tuple[Ints, Ints]:
    """Codes for equal keys, and a row that has each code: a hash table filled by one scatter."""
    bits = min(len(keys).bit_length() + 1, 17)
    slots = ((keys * _SPREAD) >> np.uint64(64 - bits)).view(np.int64)
    table = np.full(1 << bits, -1, np.int32)
    table[slots] = np.arange(len(keys), dtype=np.int32)
    used = np.flatnonzero(table >= 0)
    rows = table.take(used)
    table[used] = np.arange(len(used))
    codes = table.take(slots)
    clashes = np.flatnonzero(keys.take(rows).take(codes) != keys)
    _, more, inverse = np.unique(keys.take(clashes), return_index=True, return_inverse=True)
    codes[clashes] = inverse + len(rows)
    return codes, np.concatenate([rows, clashes.take(more)])


def pieces(data: bytes, start: Ints, end: Ints) -> list[bytes]:
    return [data[low:high] for low, high in zip(start.tolist(), end.tolist(), strict=True)]


def joined(data: bytes, start: Ints, end: Ints) -> bytes:
    """The spans, with a line end between them."""
    return b"\n".join(pieces(data, start, end))


def _strings(data: bytes, start: Ints, end: Ints) -> Encoded:
    codes, rows = _group(_keys(data, start, end - start))
    return codes, Vocabulary(joined(data, start[rows], end[rows]).decode().split("\n") if len(rows) else [])


def _short_numbers() -> Ints:
    """A table from a field's first two bytes to its number, or -1. A tab or line end may be the second."""
    table = np.full((256, 256), -1, np.int32)  # by second byte, then first
    digit = np.arange(10)
    table[[9, 10], 48:58] = digit
    table[48:58, 48:58] = digit[:, None] + 10 * digit
    return table.ravel()


_SHORT_NUMBERS = _short_numbers()


def _numbers(data: bytes, start: Ints, end: Ints) -> Ints:
    """Each field's whole number, or -1 if it isn't one."""
    values = _SHORT_NUMBERS.take(np.ndarray(len(data) - 1, "<u2", data, strides=(1,))[start])
    others = np.flatnonzero((end - start > 2) | (values < 0))
    if len(others):
        codes, vocabulary = _strings(data, start[others], end[others])
        values[others] = np.array([number(string) for string in vocabulary.strings]).take(codes)
    return values


def number(string: str) -> int:
    string = string.strip()
    return int(string) if string.isascii() and string.isdigit() and len(string) < 10 else -1


def is_empty_node(word_id: str) -> bool:
    """Whether an id is that of an empty node of the enhanced graph, such as 8.1."""
    return bool(re.fullmatch(r"[0-9]+\.[0-9]+", word_id))


class Fields:
    """The fields of some rows, by column name."""

    def __init__(self, data: bytes, cuts: Ints, first: Ints, layout: tuple[str, ...]) -> None:
        self._data = data
        self._cuts = cuts
        self._first = first
        self._layout = layout
        self._columns: dict[str, Column] = {}

    def take(self, rows: Ints) -> Fields:
        return Fields(self._data, self._cuts, self._first.take(rows), self._layout)

    def span(self, name: str) -> tuple[Ints, Ints]:
        index = self._layout.index(name)
        before, after = (self._cuts[cut:].take(self._first) for cut in (index, index + 1))
        return np.add(before, 1, dtype=np.intp), after

    def numbers(self, name: str) -> Ints:
        return _numbers(self._data, *self.span(name))

    def column(self, name: str) -> Column:
        """The fields as they are written, or `_` if the file has no such column."""
        if name not in self._layout:
            return Column.constant("_", len(self._first))
        # The column refers to a copy, since a reference cycle would keep the batch's bytes in memory.
        copy = Fields(self._data, self._cuts, self._first, self._layout)
        return self._columns.setdefault(name, Column(lambda: _strings(copy._data, *copy.span(name))))

    def is_empty(self, name: str) -> Bools:
        column = self.column(name)
        strings = column.vocabulary.strings
        empty: Bools = column.codes == (strings.index("") if "" in strings else -1)
        return empty
