"""Writing a stream of tables as one Parquet file, which Polars can't append to.

Each table is written as a small Parquet file of its own. One footer then lists the row groups of them all.
Readers pass over the bytes between row groups, and each small file can still be read by itself.
"""

from __future__ import annotations

import io
import zlib
from collections.abc import Iterable, Mapping
from typing import BinaryIO, NamedTuple

import polars as pl

from ruledsl.corpus.batching import BATCH_WORDS
from ruledsl.corpus.formats import thrift

MAGIC = b"PAR1"

# The numbers of fields in parquet.thrift.
_ROWS, _ROW_GROUPS, _METADATA = 3, 4, 5  # of FileMetaData
_COLUMNS, _GROUP_OFFSET, _ORDINAL = 1, 5, 7  # of RowGroup
_CHUNK_OFFSET, _CHUNK_METADATA = 2, 3  # of ColumnChunk
_PAGE_OFFSETS = 9, 10, 11  # of ColumnMetaData


class Extent(NamedTuple):
    """Where some bytes lie in a file, and their CRC-32."""

    offset: int
    size: int
    checksum: int


def parquet_bytes(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    frame.write_parquet(buffer, row_group_size=BATCH_WORDS, statistics=False)
    return buffer.getvalue()


def _shift(struct: thrift.Struct, fields: Iterable[int], offset: int) -> None:
    for field in struct.keys() & fields:
        struct[field] = thrift.INTEGER, struct[field][1] + offset


class ParquetJoiner:
    """Writes Parquet files of one schema to a stream, one after another."""

    def __init__(self, stream: BinaryIO, schema: pl.Schema) -> None:
        self._stream, self._schema = stream, schema
        self._size = self._rows = 0
        self._footer: thrift.Struct = {}
        self._groups: list[bytearray] = []

    def write(self, data: bytes) -> Extent:
        """Add bytes that are no part of the table. They can't come first."""
        self._stream.write(data)
        self._size += len(data)
        return Extent(self._size - len(data), len(data), zlib.crc32(data))

    def add(self, file: bytes) -> Extent:
        self._footer = thrift.decode(iter(file[-8 - int.from_bytes(file[-8:-4], "little") : -8]))
        self._rows += self._footer[_ROWS][1]
        for group in self._footer[_ROW_GROUPS][1][1]:
            group.pop(_ORDINAL, None)
            _shift(group, [_GROUP_OFFSET], self._size)
            for chunk in group[_COLUMNS][1][1]:
                # The other fields point to optional lists of pages, whose offsets would be wrong.
                for field in chunk.keys() - {_CHUNK_OFFSET, _CHUNK_METADATA}:
                    del chunk[field]
                _shift(chunk, [_CHUNK_OFFSET], self._size)
                _shift(chunk[_CHUNK_METADATA][1], _PAGE_OFFSETS, self._size)
            self._groups.append(thrift.encode(group, bytearray()))
        return self.write(file)

    def footer(self, metadata: Mapping[str, str]) -> bytes:
        """The bytes that must end the file."""
        if not self._footer:
            self.add(parquet_bytes(self._schema.to_frame()))
        pairs = [
            {1: (thrift.BINARY, key.encode()), 2: (thrift.BINARY, value.encode())}
            for key, value in metadata.items()
        ]
        joined = {
            _ROWS: (thrift.INTEGER, self._rows),
            _ROW_GROUPS: (thrift.LIST, (thrift.STRUCT, self._groups)),
            _METADATA: (thrift.LIST, (thrift.STRUCT, self._footer[_METADATA][1][1] + pairs)),
        }
        data = thrift.encode(self._footer | joined, bytearray())
        return b"".join([data, len(data).to_bytes(4, "little"), MAGIC])


def write_parquet(frames: Iterable[pl.DataFrame], schema: pl.Schema, stream: BinaryIO) -> None:
    joiner = ParquetJoiner(stream, schema)
    for frame in filter(len, frames):
        joiner.add(parquet_bytes(frame.select(*schema).cast(schema)))
    joiner.write(joiner.footer({}))
