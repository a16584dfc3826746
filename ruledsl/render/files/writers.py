"""Writing a stream of tables, or of triples, to an open file in each format."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, BinaryIO

import polars as pl

from ruledsl.corpus.formats.parquet import write_parquet
from ruledsl.render.files.columns import PLACE, flat_columns, flattened, holds_triples, triple_frame
from ruledsl.render.files.formats import TableFormat
from ruledsl.render.files.turtle import write_turtle
from ruledsl.render.text.bidi import RIGHT_TO_LEFT, isolated, lead

if TYPE_CHECKING:
    from ruledsl.engine.triples import Triples

# Where decimals have commas, a spreadsheet also starts a cell after a semicolon.
_FORMULA = r'(^|;)("*[-=+@－＝＋＠])|^(\s)'


def _quoted(column: pl.Series, marked: pl.Series) -> pl.Series:
    rows = marked.arg_true()
    if rows.is_empty():
        return column
    return column.clone().scatter(rows, '"' + column[rows].str.replace_all('"', '""', literal=True) + '"')


def quote_openers(column: pl.Series) -> pl.Series:
    """Quote only a field that starts with a quote mark, so that both `cut` and CSV readers are served."""
    return _quoted(column, column.str.starts_with('"'))


def _quote_any(column: pl.Series) -> pl.Series:
    """As `quote_openers`, for text that may also hold tabs and line breaks, as names and ids can."""
    return _quoted(column, column.str.contains(r'^"|[\t\r\n]'))


def _quote_runs(column: pl.Series) -> pl.Series:
    """As `_quote_any`, for a column that often has one value, which needs no quotes."""
    return column if (column == _quote_any(column[:1]).first()).all() else _quote_any(column)


def isolated_cells(frame: pl.DataFrame) -> pl.DataFrame:
    """For a terminal, which would otherwise swap neighbouring cells of Arabic or Hebrew."""
    for column in frame.select(pl.col(pl.String)):
        if texts := column.filter(column.str.contains(RIGHT_TO_LEFT)).unique().to_list():
            frame = frame.with_columns(column.replace(texts, [lead(text) + isolated(text) for text in texts]))
    return frame


def _write_rows(frames: Iterable[pl.DataFrame], names: Sequence[str], stream: BinaryIO, csv: bool) -> None:
    """The header waits for the first batch, so that a run that fails at once prints nothing."""
    separator, end = (",", "\r\n") if csv else ("\t", "\n")
    # Without a byte order mark, Excel reads a legacy encoding.
    header = ("\ufeff" * csv + separator.join(names) + end).encode()
    for frame in frames:
        stream.write(header)
        header = b""
        (isolated_cells(frame) if stream.isatty() else frame).write_csv(
            stream,
            include_header=False,
            separator=separator,
            line_terminator=end,
            quote_style="non_numeric" if csv else "never",
        )
    stream.write(header)


def _for_tsv(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([_quote_any(c) if c.dtype == pl.String else c for c in flattened(frame)])


def _for_csv(frame: pl.DataFrame) -> pl.DataFrame:
    """An apostrophe keeps a spreadsheet from reading text as a formula."""
    return flattened(frame).with_columns(pl.col(pl.String).str.replace_all(_FORMULA, "${1}'${2}${3}"))


def write_frames(frames: Iterable[pl.DataFrame], schema: pl.Schema, form: TableFormat, out: BinaryIO) -> None:
    """Only tables of triples can be Turtle. As TSV and CSV they have no offsets."""
    if form is TableFormat.parquet:
        write_parquet(frames, schema, out)
    elif form is TableFormat.ttl:
        write_turtle(frames, schema, out)
    elif form is TableFormat.jsonl:
        for frame in frames:
            frame.write_ndjson(out)
    else:
        names, csv = flat_columns(schema) if holds_triples(schema) else list(schema), form is TableFormat.csv
        _write_rows(((_for_csv if csv else _for_tsv)(frame[names]) for frame in frames), names, out, csv)


def _tsv_fields(triples: Triples) -> pl.DataFrame:
    """As `_for_tsv`, but faster: only sentences' names can hold a tab, and lists are joined once each."""
    source, name, sentence, document = triples.corpus.sentences[[*PLACE, "doc_id"]]
    places = pl.DataFrame(
        [_quote_runs(source), _quote_any(name), quote_openers(sentence), _quote_runs(document)]
    )
    fields = (_quote_any(each) if each.dtype == pl.String else each for each in triples.fields())
    rules = pl.Series("rules", [",".join(names) for names in triples.rule_sets], pl.String)
    slots = map(quote_openers, triples.slots())
    return pl.DataFrame([*slots, rules.gather(triples.rule_set), *places[triples.sentence], *fields])


def write_triples(batches: Iterable[Triples], schema: pl.Schema, form: TableFormat, stream: BinaryIO) -> None:
    if form is TableFormat.tsv:
        _write_rows(map(_tsv_fields, batches), flat_columns(schema), stream, csv=False)
    else:
        write_frames(map(triple_frame, batches), schema, form, stream)
