"""Labels by id that are given beside the corpus that they label."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from ruledsl.corpus.formats.workbooks import is_workbook
from ruledsl.corpus.inputs import Input, InputFormat
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.streams import read_bytes
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.fields import FIELD_COLUMNS, header_names
from ruledsl.evaluation.gold.ids import ID_SLOTS, annotated_table, id_table
from ruledsl.evaluation.gold.reading import corpus_format

_PARSED = (InputFormat.STORED, InputFormat.DOCBIN)


def _content(path: str) -> bytes:
    """Nothing of a pipe, which can be read only once."""
    return b"".join(read_bytes(path)) if Path(path).is_file() else b""


def is_id_table(path: str, encoding: str | None) -> bool:
    """Whether a file is a table of labels by id, which needs a corpus beside it."""
    start = next(read_bytes(path), b"") if Path(path).is_file() else b""
    if not is_workbook(start) and not re.search(rb"(?i)bject[ _-]id", start.replace(b"\0", b"")):
        return False
    names = set(header_names(_content(path), path, encoding))
    # One that lacks a column counts too, so that its message names that column.
    return not names.isdisjoint(ID_SLOTS.values()) and names.isdisjoint(("relations", "sentence", "text"))


def id_tables(files: Sequence[tuple[str, bytes]], options: ReadOptions) -> pl.DataFrame:
    """The labels by id in some files, each given with its content, as one `id_table`."""
    for source, data in files:
        if corpus_format(data, source, options.encoding) in _PARSED:
            raise RuledslError("a stored corpus's labels can't be those of another corpus", source)
    tables = [
        annotated_table(Input(source, kind, iter([data])), options)
        if (kind := corpus_format(data, source, options.encoding))
        else id_table(data, source, options)
        for source, data in files
    ]
    return pl.concat(tables, how="diagonal").with_columns(FIELD_COLUMNS.fill_null(""))
