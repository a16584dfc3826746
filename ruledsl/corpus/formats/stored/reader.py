"""Reading a stored corpus: all its parts, or those in which some rules can match."""

from __future__ import annotations

import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import polars as pl

from ruledsl.compiler.prefilter import Prefilter
from ruledsl.corpus.batching import BATCH_WORDS, sized
from ruledsl.corpus.corpus import COLUMNS, FIELDS, OPTIONAL_COLUMNS, Corpus
from ruledsl.corpus.formats.stored.candidates import candidate_parts
from ruledsl.corpus.formats.stored.directory import CheckedFile, Directory
from ruledsl.corpus.formats.stored.frames import SCHEMA, from_frame
from ruledsl.corpus.formats.stored.index import WordIndex
from ruledsl.corpus.formats.stored.plain import read_plain
from ruledsl.corpus.inputs import Input
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.streams import STDIN
from ruledsl.errors import RuledslError
from ruledsl.sharding import map_shards
from ruledsl.syntax.attributes import stored_column


@contextmanager
def _reporting_damage(source: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise RuledslError("this Parquet file is damaged or cut short", source) from None


def _corpus(files: list[bytes], source: str, directory: Directory, unread: Collection[str]) -> Corpus:
    """Some parts as one corpus. The columns that may not be needed stay compressed until they are."""

    def read(*names: str) -> pl.DataFrame:
        with _reporting_damage(source):
            return pl.scan_parquet(files).select(names).cast({n: SCHEMA[n] for n in names}).collect()

    def column(name: str) -> pl.Series:
        return read(name).to_series()

    later = {*unread, *OPTIONAL_COLUMNS, *FIELDS, "spans"}
    frame = read(*(name for name in SCHEMA if name not in later))
    given = [name for name in directory.columns if name in later - {"enhanced"}]
    corpus = from_frame(frame, source, {name: partial(column, name) for name in given})
    corpus.parser, corpus.given_language = directory.parser, directory.language
    return corpus


def _read_parts(
    file: CheckedFile, directory: Directory, options: ReadOptions, unread: Collection[str]
) -> Iterator[Corpus]:
    parts = directory.parts
    prefilter: Prefilter | None = options.prefilter
    if prefilter and parts:
        index = WordIndex(file, directory, options.enhanced)
        chosen = candidate_parts(prefilter, index, parts)
    else:
        chosen = iter(parts)
    count = 0
    shards = (
        [file.read(part.extent) for part in run] for run in sized(chosen, lambda p: p.words, BATCH_WORDS)
    )
    for files, corpus in map_shards(
        lambda files: _corpus(files, file.source, directory, unread), shards, "local"
    ):
        count += len(files)
        yield corpus
    if count == len(parts):
        file.check_rest(directory)


def read_stored(given: Input, options: ReadOptions) -> Iterator[Corpus]:
    # An absolute path is never taken for a URL. A pipe or a gzip file has to be read whole.
    path = Path(given.source).absolute()
    seekable = given.source != STDIN and path.is_file() and path.suffix.lower() != ".gz"
    file = path if seekable else b"".join(given.chunks)
    wanted = COLUMNS if options.attributes is None else options.attributes
    unread = {*COLUMNS, *["enhanced"] * (not options.enhanced)} - {"form", "dep", *map(stored_column, wanted)}
    with (
        _reporting_damage(given.source),
        path.open("rb") if isinstance(file, Path) else io.BytesIO(file) as stream,
    ):
        checked = CheckedFile(stream, given.source)
        if directory := checked.directory():
            yield from _read_parts(checked, directory, options, unread)
        else:
            yield from read_plain(file, stream, given.source, unread)
