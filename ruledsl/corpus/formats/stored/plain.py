"""Reading a stored corpus that has no directory: one of format 1, or one that another program rewrote."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

import polars as pl

from ruledsl import limits
from ruledsl.corpus.batching import BATCH_WORDS
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.formats.stored.directory import CHECKSUM_KEY, METADATA_KEY, altered, check_format
from ruledsl.corpus.formats.stored.frames import SCHEMA, from_frame
from ruledsl.errors import RuledslError
from ruledsl.sharding import map_shards

_CHECKSUM = re.compile(rb".*ruledsl-crc32:([0-9a-f]{8})", re.DOTALL)
_TAIL_BYTES = 65_536
_REWRITTEN = f"if you rewrote it on purpose, leave `{CHECKSUM_KEY}` out of its metadata"


def _is_altered(stream: BinaryIO) -> bool:
    """Format 1 has the CRC-32 of the whole file but its own digits in its metadata."""
    start = stream.seek(max(stream.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    if not (found := _CHECKSUM.match(tail := stream.read())):
        return False
    crc = stream.seek(0)
    for at in range(0, start, _TAIL_BYTES):
        crc = zlib.crc32(stream.read(min(_TAIL_BYTES, start - at)), crc)
    return found[1] != b"%08x" % zlib.crc32(tail[: found.start(1)] + tail[found.end(1) :], crc)


def _parser(file: Path | bytes, source: str) -> str | None:
    """The parser that the file names, once it is known to be a stored corpus that we can read."""
    try:
        metadata = pl.read_parquet_metadata(file)
        about = json.loads(metadata[METADATA_KEY])
        version, parser = int(about["format"]), about["parser"]
    except (KeyError, ValueError, TypeError):
        hint = "`ruledsl parse` stores corpora; give texts as .txt or JSON Lines"
        raise RuledslError("this Parquet file is not a stored corpus", source, hint=hint) from None
    check_format(version, source)
    if version > 1 and CHECKSUM_KEY in metadata:  # It should have had a directory.
        raise altered(source, _REWRITTEN)
    return parser and str(parser)


def _frames(file: Path | bytes, unread: Collection[str]) -> Iterator[pl.DataFrame]:
    """Whole sentences, a row group at a time."""
    table = pl.scan_parquet(file, glob=False, hive_partitioning=False)
    names = table.collect_schema().keys() - unread
    schema = pl.Schema({name: kind for name, kind in SCHEMA.items() if name in names})
    table = table.select(*schema).cast(schema)
    total, rest = table.select(pl.len()).collect().item(), pl.DataFrame(schema=schema)
    for start in range(0, total, BATCH_WORDS):
        frame = pl.concat([rest, table.slice(start, BATCH_WORDS).collect()])
        unfinished = min(frame["id"][-1] or 0, limits.SENTENCE_WORDS) if start + BATCH_WORDS < total else 0
        rest = frame.tail(max(unfinished, 0))
        yield frame.head(len(frame) - len(rest))


def read_plain(
    file: Path | bytes, stream: BinaryIO, source: str, unread: Collection[str]
) -> Iterator[Corpus]:
    """`stream` is the open file. The columns in `unread` are left out."""
    if _is_altered(stream):
        raise altered(source, _REWRITTEN)
    parser = _parser(file, source)
    for _, corpus in map_shards(lambda frame: from_frame(frame, source), _frames(file, unread), "local"):
        corpus.parser = parser
        yield corpus
