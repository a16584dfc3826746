"""The directory of a stored corpus: where its parts and its index lie, with their checksums.

It stands just before Parquet's footer, which grows with the corpus and takes too long to read.
Polars checks nothing as it reads: a changed byte would give other words, or a panic.
"""

from __future__ import annotations

import json
import os
import struct
import zlib
from typing import BinaryIO, NamedTuple

from ruledsl.corpus.formats.parquet import Extent
from ruledsl.errors import RuledslError

FORMAT = 2
METADATA_KEY, CHECKSUM_KEY = "ruledsl", "ruledsl.checksum"

_TRAILER = struct.Struct("<II8s")  # the directory's size and CRC-32, and the mark
_MARK = b"ruledsl\x00"


class StoredPart(NamedTuple):
    """Whole sentences, as a Parquet file of their own."""

    extent: Extent
    sentences: int
    words: int
    continues: bool  # Its first document began in the part before.


class IndexPage(NamedTuple):
    """Entries of the index whose keys lie between `low` and `high`."""

    extent: Extent
    low: int
    high: int


class Directory(NamedTuple):
    """`columns` are those that have a value anywhere. `footer` is the CRC-32 of what follows."""

    parser: str | None
    columns: list[str]
    parts: list[StoredPart]
    pages: list[IndexPage]
    footer: int
    language: str | None  # the one that all its sentences have, by their parser or by --language

    def to_bytes(self) -> bytes:
        data = json.dumps({"format": FORMAT, **self._asdict()}, separators=(",", ":")).encode()
        return data + _TRAILER.pack(len(data), zlib.crc32(data), _MARK)


def altered(source: str, hint: str | None = None) -> RuledslError:
    return RuledslError("this stored corpus is damaged: its checksum is wrong", source, hint=hint)


def check_format(version: int, source: str) -> None:
    if version > FORMAT:
        message = f"this corpus is stored in format {version}, and this ruledsl reads up to {FORMAT}"
        raise RuledslError(message, source, hint="upgrade ruledsl")


class CheckedFile:
    """Reads stretches of an open file, and refuses those that were altered."""

    def __init__(self, stream: BinaryIO, source: str) -> None:
        self._stream, self.source = stream, source
        self._size = stream.seek(0, os.SEEK_END)
        self._footer = self._size - 8 - int.from_bytes(self._bytes(self._size - 8, 4), "little")

    def _bytes(self, offset: int, size: int) -> bytes:
        if not 0 <= offset <= offset + size <= self._size:
            return b""
        self._stream.seek(offset)
        return self._stream.read(size)

    def read(self, extent: Extent) -> bytes:
        data = self._bytes(extent.offset, extent.size)
        if zlib.crc32(data) != extent.checksum:
            raise altered(self.source)
        return data

    def directory(self) -> Directory | None:
        """None for a file of format 1, or one that another program wrote."""
        end = self._footer - _TRAILER.size
        if not (trailer := self._bytes(end, _TRAILER.size)).endswith(_MARK):
            return None
        size, checksum, _ = _TRAILER.unpack(trailer)
        try:
            about = json.loads(self.read(Extent(end - size, size, checksum)))
            check_format(about["format"], self.source)
            parts = [StoredPart(Extent(*extent), *rest) for extent, *rest in about["parts"]]
            pages = [IndexPage(Extent(*extent), *rest) for extent, *rest in about["pages"]]
            return Directory(
                about["parser"], about["columns"], parts, pages, about["footer"], about.get("language")
            )
        except (KeyError, TypeError, ValueError):
            raise altered(self.source) from None

    def check_rest(self, directory: Directory) -> None:
        """Check the bytes that reading every part leaves unread."""
        for page in directory.pages:
            self.read(page.extent)
        self.read(Extent(self._footer, self._size - self._footer, directory.footer))
