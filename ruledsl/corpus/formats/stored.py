"""The stored corpus: a Parquet table with a row for each word. docs/reference/storage.md has the layout."""

from __future__ import annotations

import io
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from ruledsl import limits
from ruledsl.corpus.batching import BATCH_WORDS
from ruledsl.corpus.columns import Column, Encoded, Vocabulary, encode, with_nulls
from ruledsl.corpus.conllu.entities import tagged_spans
from ruledsl.corpus.corpus import (
    COLUMNS,
    FIELDS,
    OPTIONAL_COLUMNS,
    SENTENCE_SCHEMA,
    Contractions,
    Corpus,
    Enhanced,
    file_name,
)
from ruledsl.corpus.formats.parquet import CHECKSUM_KEY, is_altered, write_parquet
from ruledsl.corpus.heads import in_cycles
from ruledsl.corpus.inputs import Input
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.spans import NO_SPANS, SPAN_SCHEMA, SpanLayers
from ruledsl.corpus.streams import STDIN
from ruledsl.errors import RuledslError
from ruledsl.sharding import map_shards
from ruledsl.syntax.ast import stored_column

FORMAT = 2
METADATA_KEY = "ruledsl"

SCHEMA = pl.Schema(
    {
        **SENTENCE_SCHEMA,
        "id": pl.Int32(),
        # Polars reads these as codes, several times faster than it encodes strings.
        **{name: pl.Categorical(pl.Categories(name, "ruledsl")) for name in COLUMNS},
        "head": pl.Int32(),
        "space_after": pl.Boolean(),
        "start": pl.Int64(),
        "end": pl.Int64(),
        "surface": pl.String(),
        "surface_words": pl.Int32(),
        "enhanced": pl.List(pl.Struct({"head": pl.Int32, "dep": pl.String})),
        **dict.fromkeys(OPTIONAL_COLUMNS, pl.String()),
        "spans": pl.List(pl.Struct({"words": pl.Int32, **dict.fromkeys(("layer", "type", "id"), pl.String)})),
        **dict.fromkeys(FIELDS, pl.String()),
    }
)


def to_frame(corpus: Corpus) -> pl.DataFrame:
    size, given = len(corpus.head), {*corpus.columns, *corpus.fields}
    first, last, surface = corpus.contractions
    head, dependent, label = corpus.enhanced
    edges = (
        pl.DataFrame({"token": dependent, "head": corpus.word_ids(head), "dep": label.strings()})
        .group_by("token", maintain_order=True)
        .agg(edges=pl.struct("head", "dep"))
    )
    spans = corpus.spans.frame.group_by("first").agg(
        spans=pl.struct((pl.col("last") - pl.col("first") + 1).alias("words"), "layer", "type", "id")
    )
    words = {
        "id": corpus.word_ids(np.arange(size)),
        **{
            name: pl.Series(column.vocabulary.strings, dtype=SCHEMA[name]).gather(column.codes)
            for name, column in corpus.columns.items()
            if name in SCHEMA
        },
        **{
            name: pl.repeat(None, size, eager=True)
            for name in (*OPTIONAL_COLUMNS, *FIELDS)
            if name not in given
        },
        **{
            name: with_nulls(field.strings(), corpus.starts[:-1], size)
            for name, field in corpus.fields.items()
        },
        "spans": with_nulls(spans["spans"], spans["first"].to_numpy(), size),
        "head": corpus.word_ids(corpus.head),
        "space_after": corpus.space,
        "start": corpus.begin,
        "end": corpus.end,
        "surface": with_nulls(surface.strings(), first, size),
        "surface_words": with_nulls(pl.Series(last - first + 1), first, size),
        "enhanced": with_nulls(edges["edges"], edges["token"].to_numpy(), size),
    }
    return corpus.sentences[corpus.sentence].hstack(pl.DataFrame(words))[SCHEMA.names()].cast(SCHEMA)


def _column(series: pl.Series) -> Column:
    def make() -> Encoded:
        if not isinstance(series.dtype, pl.Categorical):
            return encode(series.cast(pl.String))
        # The codes are shared by all batches, and this one may use few of them.
        shared = series.to_physical().to_numpy().astype(np.intp)
        table = np.full(shared.max(initial=0) + 1, -1, np.int32)
        table[shared] = np.arange(len(shared), dtype=np.int32)
        used = (table >= 0).nonzero()[0]
        strings = series.gather(table.take(used)).to_list()
        table[used] = np.arange(len(used))
        return table.take(shared), Vocabulary(strings)

    return Column(make)


def from_frame(frame: pl.DataFrame, source: str) -> Corpus:
    """A corpus from whole sentences. Attributes with no column are missing."""

    def require(holds: object, what: str) -> None:
        if not holds:
            raise RuledslError(f"this stored corpus is damaged: {what}", source)

    optional = ("surface", "surface_words", "enhanced", "spans", *OPTIONAL_COLUMNS, *FIELDS)
    require(not any(column.has_nulls() for column in frame if column.name not in optional), "it has nulls")
    ids, heads = frame["id"].to_numpy(), frame["head"].to_numpy()
    firsts = (ids == 1).nonzero()[0]
    starts = np.append(firsts, len(ids))
    sizes = np.diff(starts)
    before, size = (firsts - 1).repeat(sizes), sizes.repeat(sizes)
    require(
        np.array_equal(ids + before if starts[0] == 0 else [], np.arange(len(ids))), "ids are out of order"
    )
    require(sizes.max(initial=0) <= limits.SENTENCE_WORDS, "a sentence is too long")
    head = np.where(heads == 0, -1, heads + before)
    require(((heads >= 0) & (heads <= size)).all() and not in_cycles(head).any(), "its heads are not trees")

    first = frame["surface"].is_not_null().arg_true().to_numpy().astype(np.intp)
    last = first + frame["surface_words"].gather(first).fill_null(0).to_numpy() - 1
    fits = (last >= first) & (last <= (before.take(first) + size.take(first)))
    require(fits.all() and (first[1:] > last[:-1]).all(), "a surface form does not fit its sentence")

    enhanced = Enhanced()
    if "enhanced" in frame.columns and frame["enhanced"].null_count() < len(frame):
        edges = frame[["enhanced"]].with_row_index().explode("enhanced").unnest("enhanced").drop_nulls()
        dependent, above = edges["index"].to_numpy().astype(np.intp), edges["head"].to_numpy()
        require(((above > 0) & (above <= size.take(dependent))).all(), "an enhanced edge leaves its sentence")
        enhanced = Enhanced(above + before.take(dependent), dependent, Column.of(edges["dep"]))

    missing = Column.constant("", len(ids))
    columns = {name: _column(frame[name]) if name in frame.columns else missing for name in COLUMNS}
    require("\n" not in "".join(columns["form"].vocabulary.strings), "a form has a line break")
    given = [column.name for column in frame if column.null_count() < len(frame)]
    columns |= {name: _column(frame[name].fill_null("")) for name in OPTIONAL_COLUMNS if name in given}
    sentences = frame.select(name for name in SENTENCE_SCHEMA if name in frame.columns)[firsts]
    if "doc_id" not in frame.columns:
        sentences = sentences.with_columns(doc_id=Column.of(sentences["source"]).map(file_name).strings())

    def spans() -> pl.DataFrame:
        if "spans" not in frame.columns:  # Format 1 has only each word's type.
            return tagged_spans(
                columns["ent"], Column.encoded((ids > 1).astype(np.int8), Vocabulary(["B", "I"]))
            )
        rows = frame[["spans"]].with_row_index("first").drop_nulls().explode("spans").unnest("spans")
        rows = rows.with_columns(last=pl.col("first") + pl.col("words") - 1).drop_nulls()
        return rows.select(*SPAN_SCHEMA).cast(SPAN_SCHEMA)

    return Corpus(
        sentences,
        starts,
        head,
        columns,
        frame["space_after"].to_numpy(),
        frame["start"].to_numpy(),
        frame["end"].to_numpy(),
        Contractions(first, last, Column.of(frame["surface"].gather(first).to_list())),
        enhanced,
        fields={
            name: Column.of(frame[name].gather(firsts).fill_null("")) for name in FIELDS if name in given
        },
        spans=SpanLayers(spans) if "spans" in given or "spans" not in frame.columns else NO_SPANS,
    )


def write_stored(batches: Iterable[Corpus], stream: BinaryIO) -> None:
    parsers: set[str | None] = set()

    def frames() -> Iterator[pl.DataFrame]:
        for corpus in batches:
            parsers.add(corpus.parser)
            yield to_frame(corpus)

    def metadata() -> dict[str, str]:
        parser = ", ".join(sorted(filter(None, parsers))) or None
        return {METADATA_KEY: json.dumps({"format": FORMAT, "parser": parser})}

    write_parquet(frames(), SCHEMA, stream, metadata)


def _parser(file: Path | bytes, source: str) -> str | None:
    """The parser that the file names, once it is known to be a stored corpus that we can read."""
    try:
        about = json.loads(pl.read_parquet_metadata(file)[METADATA_KEY])
        version, parser = int(about["format"]), about["parser"]
    except (KeyError, ValueError, TypeError):
        hint = "`ruledsl parse` stores corpora; give texts as .txt or JSON Lines"
        raise RuledslError("this Parquet file is not a stored corpus", source, hint=hint) from None
    if version > FORMAT:
        message = f"this corpus is stored in format {version}, and this ruledsl reads up to {FORMAT}"
        raise RuledslError(message, source, hint="upgrade ruledsl")
    return parser and str(parser)


def _frames(file: Path | bytes, options: ReadOptions) -> Iterator[pl.DataFrame]:
    """Whole sentences, a row group at a time, with only the columns that will be read."""
    wanted = COLUMNS if options.attributes is None else options.attributes
    unread = set(COLUMNS) - {"form", "dep", *map(stored_column, wanted)}
    schema = {n: t for n, t in SCHEMA.items() if n not in unread and (n != "enhanced" or options.enhanced)}
    table = pl.scan_parquet(file, glob=False, hive_partitioning=False)
    schema = {name: kind for name, kind in schema.items() if name in table.collect_schema()}
    table = table.select(*schema).cast(pl.Schema(schema))
    total, rest = table.select(pl.len()).collect().item(), pl.DataFrame(schema=schema)
    for start in range(0, total, BATCH_WORDS):
        frame = pl.concat([rest, table.slice(start, BATCH_WORDS).collect()])
        unfinished = min(frame["id"][-1] or 0, limits.SENTENCE_WORDS) if start + BATCH_WORDS < total else 0
        rest = frame.tail(max(unfinished, 0))
        yield frame.head(len(frame) - len(rest))


def read_stored(given: Input, options: ReadOptions) -> Iterator[Corpus]:
    # An absolute path is never taken for a URL. A pipe or a gzip file has to be read whole.
    path = Path(given.source).absolute()
    plain = given.source != STDIN and path.is_file() and path.suffix.lower() != ".gz"
    file = path if plain else b"".join(given.chunks)
    try:
        with file.open("rb") if isinstance(file, Path) else io.BytesIO(file) as stream:
            if is_altered(stream):
                hint = f"if you rewrote it on purpose, leave `{CHECKSUM_KEY}` out of its metadata"
                raise RuledslError(
                    "this stored corpus is damaged: its checksum is wrong", given.source, hint=hint
                )
        parser = _parser(file, given.source)
        for _, corpus in map_shards(
            lambda frame: from_frame(frame, given.source), _frames(file, options), "local"
        ):
            corpus.parser = parser
            yield corpus
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise RuledslError("this Parquet file is damaged or cut short", given.source) from None
