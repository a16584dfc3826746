"""Parses kept on disk, so that the same text is parsed once.

An entry is a checksum and a stored corpus. It is written whole under a name that depends only on
what was parsed and how, so two runs can share the folder, and a damaged entry is just a miss.
"""

from __future__ import annotations

import io
import os
import time
from contextlib import suppress
from pathlib import Path

import polars as pl

from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.formats.stored import from_frame, to_frame
from ruledsl.errors import RuledslError
from ruledsl.files import cache_folder, read_cached, write_cached

DEFAULT_MEGABYTES = 2000


def folder() -> Path:
    return cache_folder() / "parses"


def capacity() -> int:
    """The most bytes to keep. 0 turns the cache off."""
    setting = os.environ.get("RULEDSL_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not setting.isdecimal():
        raise RuledslError(f"RULEDSL_CACHE_MB is `{setting}`, not a whole number of megabytes")
    return int(setting) * 10**6


def entries() -> list[tuple[float, int, Path]]:
    """Each entry's last use, size and path, the longest unused first."""
    found = []
    with suppress(OSError):
        for path in folder().iterdir():
            with suppress(OSError):  # Another run may remove it meanwhile.
                status = path.stat()
                found.append((status.st_mtime, status.st_size, path))
    return sorted(found)


def trim(size: int, before: float = float("inf")) -> int:
    """Remove entries last used before some time until the rest fit in `size`. Returns their size."""
    held = entries()
    total = sum(bytes_ for _, bytes_, _ in held)
    for used, bytes_, path in held:
        if total <= size or used >= before:
            break
        with suppress(OSError):
            path.unlink(missing_ok=True)
            total -= bytes_
    return total


class ParseCache:
    """One run's use of the cache. With `keep_all` it may pass its bound, so that the run can resume."""

    def __init__(self, keep_all: bool = False) -> None:
        self._capacity = capacity()
        self._keep_all = keep_all
        self._start = time.time() - 1  # File times lag behind the clock.
        self._size: int | None = None

    def get(self, key: str) -> Corpus | None:
        path = folder() / key
        if not self._capacity or not (data := read_cached(path)):
            return None
        with suppress(OSError):
            path.touch()
        with suppress(pl.exceptions.PolarsError, RuledslError):
            return from_frame(pl.read_parquet(data), str(path))
        return None

    def put(self, key: str, corpus: Corpus) -> None:
        if not self._capacity:
            return
        buffer = io.BytesIO()
        to_frame(corpus).write_parquet(buffer, statistics=False)
        if self._keep_all or self._make_room(4 + buffer.getbuffer().nbytes):
            write_cached(folder() / key, buffer.getvalue())

    def _make_room(self, size: int) -> bool:
        """Evict only older runs' entries, or a text larger than the cache would never get a hit."""
        if self._size is None:
            self._size = trim(self._capacity, self._start)
        if self._size + size > self._capacity:
            self._size = trim(self._capacity * 9 // 10, self._start)
        if self._size + size > self._capacity:
            return False
        self._size += size
        return True
