"""Writing a stored corpus as a stream: its parts, its index and its directory."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import BinaryIO, NamedTuple

import numpy as np

from ruledsl.arrays import Bits, Ints, changes
from ruledsl.corpus.batching import pooled
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.formats.parquet import ParquetJoiner, parquet_bytes
from ruledsl.corpus.formats.stored.directory import CHECKSUM_KEY, FORMAT, METADATA_KEY, Directory, StoredPart
from ruledsl.corpus.formats.stored.frames import SCHEMA, to_frame
from ruledsl.corpus.formats.stored.index import IndexWriter, entries
from ruledsl.sharding import map_shards

# A rare word costs the reading of one part. Smaller parts would slow the reading of them all.
PART_WORDS = 16_000


class _EncodedBatch(NamedTuple):
    """A batch, ready to be written. The `entries` number its parts from 0."""

    cuts: list[int]  # each part's first sentence, then the number of sentences
    files: list[bytes]
    entries: Bits
    columns: list[str]


def _cuts(corpus: Corpus) -> Ints:
    """Only a document that is longer than a part is cut, and it shares no part with another."""
    first = corpus.starts.take(corpus.document_starts)
    fits = (np.diff(first) <= PART_WORDS).take(corpus.document)
    place = np.where(fits, first.take(corpus.document), corpus.starts[:-1])
    opens = changes(place // PART_WORDS) | changes(np.where(fits, -1, corpus.document))
    return np.append(np.flatnonzero(opens), len(corpus))


def _encoded(corpus: Corpus) -> _EncodedBatch:
    # Parts with and without `iob` may be read together.
    frame = to_frame(replace(corpus, columns={**corpus.columns, "iob": corpus.column("iob")}))
    bounds = corpus.starts.take(cuts := _cuts(corpus))
    return _EncodedBatch(
        cuts.tolist(),
        [parquet_bytes(frame[start:end]) for start, end in pairwise(bounds.tolist())],
        entries(corpus, np.arange(len(cuts) - 1).repeat(np.diff(bounds))),
        [column.name for column in frame if column.null_count() < len(frame)],
    )


def write_stored(batches: Iterable[Corpus], stream: BinaryIO) -> None:
    parsers: set[str | None] = set()
    languages: set[str | None] = set()

    def noted() -> Iterator[Corpus]:
        for corpus in batches:
            parsers.add(corpus.parser)
            languages.add(corpus.language)
            yield corpus

    joiner = ParquetJoiner(stream, SCHEMA)
    index, parts, columns = IndexWriter(joiner.write), list[StoredPart](), set[str]()
    document = None
    for corpus, batch in map_shards(_encoded, pooled(noted(), PART_WORDS), "local"):
        documents, before = corpus.sentences.select("source", "doc_id"), len(parts)
        for file, (first, end) in zip(batch.files, pairwise(batch.cuts), strict=True):
            words = int(corpus.starts[end] - corpus.starts[first])
            parts.append(StoredPart(joiner.add(file), end - first, words, documents.row(first) == document))
            document = documents.row(end - 1)
        index.add(batch.entries + np.uint64(before))
        columns.update(batch.columns)
    pages, parser = index.flush(), ", ".join(sorted(filter(None, parsers))) or None
    about = json.dumps({"format": FORMAT, "parser": parser})
    footer = joiner.footer({METADATA_KEY: about, CHECKSUM_KEY: "in the directory"})
    language = languages.pop() if len(languages) == 1 else None
    directory = Directory(parser, sorted(columns), parts, pages, zlib.crc32(footer), language)
    joiner.write(directory.to_bytes() + footer)
