"""Writing a stream of tables as one Parquet file, and a checksum for such a file.

Polars checks nothing as it reads: a changed byte gives other words, or a panic. The checksum is the CRC-32
of the whole file but its own digits, and stands in the metadata, where it is found without Polars.
"""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory, gettempdir
from typing import BinaryIO

import polars as pl

from ruledsl.corpus.batching import BATCH_WORDS
from ruledsl.errors import RuledslError

CHECKSUM_KEY = "ruledsl.checksum"
_CHECKSUM = re.compile(rb".*ruledsl-crc32:([0-9a-f]{8})", re.DOTALL)
_TAIL_BYTES = 65_536


def _checksums(stream: BinaryIO) -> tuple[int, bytes, bytes] | None:
    """Where the file states its checksum, what it states, and what it should."""
    start = stream.seek(max(stream.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    if not (found := _CHECKSUM.match(tail := stream.read())):
        return None
    crc = stream.seek(0)
    for at in range(0, start, _TAIL_BYTES):
        crc = zlib.crc32(stream.read(min(_TAIL_BYTES, start - at)), crc)
    crc = zlib.crc32(tail[: found.start(1)] + tail[found.end(1) :], crc)
    return start + found.start(1), found[1], b"%08x" % crc


def is_altered(stream: BinaryIO) -> bool:
    """Whether a file has a checksum that does not fit it."""
    found = _checksums(stream)
    return found is not None and found[1] != found[2]


@contextmanager
def _full_disk() -> Iterator[None]:
    """Report a failed write, which Polars raises as an error of its own, as a user's error."""
    try:
        yield
    except (OSError, pl.exceptions.PolarsError) as error:
        if not (number := re.search(r"os error (\d+)", str(error))):
            raise
        hint = "Parquet is put together in this folder; TMPDIR names another"
        raise RuledslError(os.strerror(int(number[1])).lower(), gettempdir(), hint=hint) from None


def write_parquet(
    frames: Iterable[pl.DataFrame],
    schema: pl.Schema,
    stream: BinaryIO,
    metadata: Callable[[], dict[str, str]] | None = None,
) -> None:
    """Write tables as one file. Polars can't append, so each goes to a temporary file first.

    `metadata` is called after the last table, and a file that has it also gets a checksum.
    """
    with TemporaryDirectory(prefix="ruledsl-") as folder:
        parts = []
        for number, frame in enumerate(frames):
            parts.append(Path(folder, f"{number}.parquet"))
            with _full_disk():
                frame.write_parquet(parts[-1], compression="lz4", statistics=False)
        table = (
            pl.scan_parquet(parts, glob=False, hive_partitioning=False) if parts else schema.to_frame().lazy()
        )
        whole = Path(folder, "whole.parquet")
        about = {**metadata(), CHECKSUM_KEY: "ruledsl-crc32:00000000"} if metadata else {}
        with _full_disk():
            table.sink_parquet(whole, row_group_size=BATCH_WORDS, statistics=False, metadata=about)
        with whole.open("r+b") as written:
            if about and (found := _checksums(written)):
                written.seek(found[0])
                written.write(found[2])
            written.seek(0)
            copyfileobj(written, stream)
