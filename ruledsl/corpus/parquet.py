"""Writing a stream of tables as one Parquet file."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import BinaryIO

import polars as pl

from ruledsl.corpus.joining import BATCH_WORDS


def write_parquet(
    frames: Iterable[pl.DataFrame],
    schema: pl.Schema,
    stream: BinaryIO,
    metadata: Callable[[], dict[str, str]] = dict,
) -> None:
    """Polars can't append to a file, so the tables wait on disk. `metadata` is asked for after the last."""
    with TemporaryDirectory(prefix="ruledsl-") as folder:
        parts = []
        for number, frame in enumerate(frames):
            parts.append(Path(folder, f"{number}.parquet"))
            frame.write_parquet(parts[-1], compression="lz4", statistics=False)
        table = (
            pl.scan_parquet(parts, glob=False, hive_partitioning=False) if parts else schema.to_frame().lazy()
        )
        whole = Path(folder, "whole.parquet")
        table.sink_parquet(whole, row_group_size=BATCH_WORDS, statistics=False, metadata=metadata())
        with whole.open("rb") as written:
            copyfileobj(written, stream)
