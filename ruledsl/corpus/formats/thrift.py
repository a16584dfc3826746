"""Thrift's compact protocol, as far as the footer of a Parquet file uses it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

INTEGER, BINARY, LIST, STRUCT = 6, 8, 9, 12
_BOOLEANS, _BYTE = (1, 2), 3

# Each field's type and value by its number. A list's value is its items' type and the items.
Struct = dict[int, tuple[int, Any]]


def _varint(data: Iterator[int]) -> int:
    value = shift = 0
    while (byte := next(data)) > 127:
        value, shift = value | (byte & 127) << shift, shift + 7
    return value | byte << shift


def decode(data: Iterator[int], kind: int = STRUCT) -> Any:
    if kind == STRUCT:
        fields, number = {}, 0
        while header := next(data):
            number = number + (header >> 4) if header > 15 else decode(data, INTEGER)
            fields[number] = (kind := header & 15), None if kind in _BOOLEANS else decode(data, kind)
        return fields
    if kind == LIST:
        size, kind = divmod(next(data), 16)
        return kind, [decode(data, kind) for _ in range(size if size < 15 else _varint(data))]
    if kind == BINARY:
        return bytes(islice(data, _varint(data)))
    if kind <= _BYTE:
        return next(data)
    zigzag = _varint(data)
    return zigzag >> 1 ^ -(zigzag & 1)


def _put_varint(value: int, out: bytearray) -> None:
    while value > 127:
        out.append(value & 127 | 128)
        value >>= 7
    out.append(value)


def encode(value: Any, out: bytearray, kind: int = STRUCT) -> bytearray:
    """Add a value to `out`. A struct may be given as its encoding.

    >>> decode(iter(encode({1: (INTEGER, -300), 40: (LIST, (BINARY, [b"a"]))}, bytearray())))
    {1: (6, -300), 40: (9, (8, [b'a']))}
    """
    if kind == STRUCT and not isinstance(value, dict):
        out += value
    elif kind == STRUCT:
        last = 0
        for number, (own, field) in sorted(value.items()):
            out.append(own if number - last > 15 else (number - last) << 4 | own)
            if number - last > 15:
                encode(number, out, INTEGER)
            if own not in _BOOLEANS:
                encode(field, out, own)
            last = number
        out.append(0)
    elif kind == LIST:
        own, items = value
        out.append(min(len(items), 15) << 4 | own)
        if len(items) >= 15:
            _put_varint(len(items), out)
        for item in items:
            encode(item, out, own)
    elif kind == BINARY:
        _put_varint(len(value), out)
        out += value
    elif kind <= _BYTE:
        out.append(value)
    else:
        _put_varint(value << 1 ^ value >> 63, out)
    return out
