"""Reading a file, a `.gz` or standard input in blocks of bytes, so that memory stays flat."""

from __future__ import annotations

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import polars as pl

from ruledsl import limits
from ruledsl.errors import LimitError, RuledslError
from ruledsl.files import check_encoding, decode, os_errors

STDIN = "-"
BLOCK_BYTES = 500_000  # Small enough to be copied and scanned within the processor's cache.


class Block(NamedTuple):
    """Whole lines of one input, as valid UTF-8 with their line ends as they were."""

    source: str
    line: int
    data: bytes


class _CountingReader:
    """A stream that counts the bytes read from it, since a pipe has no `tell`."""

    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream
        self.count = 0

    def read(self, size: int = -1) -> bytes:
        data = self.stream.read(size)
        self.count += len(data)
        return data


def check_expansion(packed: int, unpacked: int, source: str, hint: str | None = None) -> None:
    if unpacked > max(limits.UNPACKED_BYTES, packed * limits.UNPACKED_RATIO):
        raise LimitError(
            f"this file unpacks to more than {limits.UNPACKED_RATIO} times its size", source, hint=hint
        )


def read_bytes(source: str) -> Iterator[bytes]:
    """The input's bytes, unpacked if they are gzip data."""
    if source == STDIN and sys.stdin is None:
        raise RuledslError("standard input is closed")
    with (
        os_errors(source),
        nullcontext(sys.stdin.buffer) if source == STDIN else Path(source).open("rb") as stream,
    ):
        packed = stream.peek(2).startswith(b"\x1f\x8b") if hasattr(stream, "peek") else False
        if not packed:
            yield from iter(lambda: stream.read(BLOCK_BYTES), b"")
            return
        counted, total = _CountingReader(stream), 0
        try:
            with gzip.open(counted) as unpacked:  # type: ignore[call-overload]
                # Reading this far ahead refuses a decompression bomb before any of it is parsed.
                while data := unpacked.read(limits.UNPACKED_BYTES + 1):
                    total += len(data)
                    check_expansion(counted.count, total, source, "if it is sound, unpack it first")
                    yield from (data[at : at + BLOCK_BYTES] for at in range(0, len(data), BLOCK_BYTES))
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise RuledslError("this gzip file is damaged or cut short", source) from None


def _count_lines(data: bytes) -> int:
    """The number of line ends: LF, CRLF or CR."""
    feeds = int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10))
    return feeds + data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else feeds


def _as_utf8(chunks: Iterable[bytes], source: str, encoding: str) -> Iterator[bytes]:
    check_encoding(encoding, source)
    line = 1
    try:
        for text in codecs.iterdecode(chunks, encoding):
            yield text.encode()
            line += text.count("\n")
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise RuledslError(f"these bytes are not {encoding} text", source, line, "check --encoding") from None


def _block(source: str, line: int, data: bytes) -> Block:
    try:
        if not data.isascii():
            pl.Series([data]).cast(pl.String)  # Several times faster than decoding.
    except pl.exceptions.PolarsError:
        decode(data, source, first_line=line)
    return Block(source, line, data.removeprefix(codecs.BOM_UTF8) if line == 1 else data)


def text_blocks(chunks: Iterable[bytes], source: str, encoding: str | None) -> Iterator[Block]:
    """Cut an input's bytes at line ends, and check that they are text."""
    line, rest = 1, bytearray()
    for chunk in _as_utf8(chunks, source, encoding) if encoding else chunks:
        # A final CR may be half of a CRLF.
        cut = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        if len(rest) + (chunk.find(b"\n") + 1 or cut or len(chunk)) > limits.LINE_BYTES:
            raise LimitError(f"this line is longer than {limits.LINE_BYTES:,} bytes", source, line)
        if cut:
            data = b"".join([rest, memoryview(chunk)[:cut]])
            yield _block(source, line, data)
            line, rest = line + _count_lines(data), bytearray()
        rest += chunk[cut:]
    if rest:
        yield _block(source, line, bytes(rest))


def text_lines(chunks: Iterable[bytes], source: str, encoding: str | None) -> Iterator[str]:
    """An input's lines, with LF for every line end."""
    for block in text_blocks(chunks, source, encoding):
        yield from io.StringIO(block.data.decode(), newline=None)
