"""A corpus as a table with a row for each word, and back."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np
import polars as pl

from ruledsl import limits
from ruledsl.arrays import Ints
from ruledsl.corpus.columns import Column, Encoded, Vocabulary, encode, with_nulls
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
from ruledsl.corpus.deferred import DeferredColumn
from ruledsl.corpus.heads import in_cycles
from ruledsl.corpus.spans import NO_SPANS, SPAN_SCHEMA, SpanLayers
from ruledsl.errors import RuledslError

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


def _encoded(series: pl.Series) -> Encoded:
    if not isinstance(series.dtype, pl.Categorical) or series.has_nulls():
        return encode(series.cast(pl.String).fill_null(""))
    # The codes are shared by all batches, and this one may use few of them.
    shared = series.to_physical().to_numpy().astype(np.intp)
    table = np.full(shared.max(initial=0) + 1, -1, np.int32)
    table[shared] = np.arange(len(shared), dtype=np.int32)
    used = (table >= 0).nonzero()[0]
    strings = series.gather(table.take(used)).to_list()
    table[used] = np.arange(len(used))
    return table.take(shared), Vocabulary(strings)


def _damaged(what: str, source: str) -> RuledslError:
    return RuledslError(f"this stored corpus is damaged: {what}", source)


def _spans(listed: pl.Series, starts: Ints, source: str) -> pl.DataFrame:
    rows = listed.to_frame().with_row_index("first").drop_nulls().explode("spans").unnest("spans")
    rows = rows.with_columns(last=pl.col("first") + pl.col("words") - 1).drop_nulls()
    first, last = rows["first"].to_numpy(), rows["last"].to_numpy()
    if ((last < first) | (last >= starts.take(starts.searchsorted(first, "right")))).any():
        raise _damaged("a span leaves its sentence", source)
    return rows.select(*SPAN_SCHEMA).cast(SPAN_SCHEMA)


def from_frame(
    frame: pl.DataFrame, source: str, later: Mapping[str, Callable[[], pl.Series]] | None = None
) -> Corpus:
    """A corpus from whole sentences. Attributes with no column are missing. `later` reads more columns."""

    def require(holds: object, what: str) -> None:
        if not holds:
            raise _damaged(what, source)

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

    # Each keeps only its own series, so that the rest of the table can be freed.
    given = {each.name: each.clone for each in frame if each.null_count() < len(frame)} | dict(later or {})

    def column(name: str) -> Column:
        read, kind = given[name], Column if name in COLUMNS and name in frame.columns else DeferredColumn
        return kind(lambda: _encoded(read().gather(firsts) if name in FIELDS else read()))

    columns = dict.fromkeys(COLUMNS, Column.constant("", len(ids)))
    columns |= {name: column(name) for name in (*COLUMNS, *OPTIONAL_COLUMNS) if name in given}
    require("\n" not in "".join(columns["form"].vocabulary.strings), "a form has a line break")
    sentences = (
        frame.select(name for name in SENTENCE_SCHEMA if name in frame.columns).filter(ids == 1).rechunk()
    )
    spans = NO_SPANS
    if listed := given.get("spans"):
        spans = SpanLayers(lambda: _spans(listed(), starts, source))
    if "doc_id" not in frame.columns:  # format 1
        sentences = sentences.with_columns(doc_id=Column.of(sentences["source"]).map(file_name).strings())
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
        fields={name: column(name) for name in FIELDS if name in given},
        spans=spans,
    )
