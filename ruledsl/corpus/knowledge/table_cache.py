"""Keeping the tables of a large ontology between runs. They share the parse cache's folder and bound."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

import polars as pl

from ruledsl.corpus.text.cache import capacity, folder, trim
from ruledsl.files import read_cached, write_cached

SMALL = 1000  # rows, which are as quick to work out again


@cache
def _code() -> bytes:
    """A digest of the code that makes the tables, so that another version's are not used."""
    return sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))).digest()


def _path(key: str) -> Path:
    return folder() / sha256(_code() + ascii(key).encode()).hexdigest()


def recall_tables(key: str) -> dict[str, pl.DataFrame] | None:
    if not capacity() or not (data := read_cached(path := _path(key))):
        return None
    with suppress(OSError):
        path.touch()
    with suppress(pl.exceptions.PolarsError):
        return {each.name: each[0].struct.unnest() for each in pl.read_ipc(data)}
    return None


def keep_tables(key: str, tables: Mapping[str, pl.DataFrame]) -> None:
    if sum(map(len, tables.values())) < SMALL or not capacity():
        return
    packed = pl.DataFrame({name: rows.to_struct().implode() for name, rows in tables.items()})
    data = packed.write_ipc(None, compression="lz4").getvalue()
    if len(data) < capacity():
        trim(capacity() - len(data))
        write_cached(_path(key), data)
