"""The further columns of a table of labels, which count where the rules have a field of that name."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from ruledsl.compiler.ir import COLUMNS
from ruledsl.corpus.formats.records import json_records
from ruledsl.corpus.formats.tables import column_name, parse_table, table_records
from ruledsl.corpus.skipping import Invalid
from ruledsl.corpus.streams import text_lines
from ruledsl.errors import RuledslError

# Starts the names of these columns, so that none can be taken for another.
FIELD = "field "
FIELD_COLUMNS = pl.col(f"^{FIELD}.*$")


def _ignore(_error: RuledslError) -> None:
    """The first reading of a table has reported its faults."""


def header_names(data: bytes, source: str, encoding: str | None) -> dict[str, bool]:
    """The columns of a table that has `relation`, or the keys of JSON Lines, and whether each is text."""
    with suppress(RuledslError), warnings.catch_warnings(action="ignore"):
        _, row = next(table_records(iter([data]), source, ["relation"], encoding, _ignore), (0, {}))
        return dict.fromkeys(row, True)
    names: dict[str, bool] = {}
    with suppress(RuledslError):
        lines = (line for line in text_lines(iter([data]), source, encoding) if "{" in line)
        for _, record in json_records(lines, source, Invalid(True)):
            for key, value in record.items():
                name = column_name(key)
                names[name] = names.get(name, True) and not isinstance(value, list | dict)
    return names


def with_fields(
    table: pl.DataFrame, data: bytes, source: str, encoding: str | None, required: Sequence[str]
) -> pl.DataFrame:
    """A table that `parse_table` gave, with the file's other columns."""
    taken = ("rule", *table.columns, *COLUMNS)
    found = header_names(data, source, encoding).items()
    names = [name for name, plain in found if plain and name not in taken and re.match(r"\w", name)]
    # Of two columns with one name, neither can be told to be the field.
    with suppress(RuledslError), warnings.catch_warnings(action="ignore"):
        if names:
            wide = parse_table(data, source, required, encoding, names, _ignore)
            cells = wide.select("line", pl.col(names).name.prefix(FIELD)).unique("line")
            return table.join(cells, "line", "left", maintain_order="left").with_columns(
                FIELD_COLUMNS.fill_null("")
            )
    return table


def label_column(field: str) -> str:
    return FIELD + field.lower()


def field_values(rows: pl.DataFrame, field: str) -> pl.Series:
    """A field of rules' triples or of a table's. It is "" where they lack it."""
    tabled = rows.get_column(label_column(field), default=pl.repeat("", len(rows), eager=True))
    return rows.get_column(field, default=tabled).fill_null("")
