"""The one reader of tables: TSV, CSV, xlsx and JSON Lines, as people and spreadsheets save them."""

from __future__ import annotations

import csv
import io
import json
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import polars as pl

from ruledsl.corpus.streams import read_bytes
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.evaluation.gold.workbooks import Row, read_sheets
from ruledsl.files import StrPath, decode

_TITLE_LINES = 100  # how far down the header may stand
_FENCE = re.compile(r"(?m)^```\w*(?=\r?$)")  # around a table that was copied from Markdown
_JSON = re.compile(r'(?:\s*+(?:#|//).*+)*+[\s\[]*+\{\s*+"')
# The apostrophe with which our CSV keeps a spreadsheet from running text as a formula.
_GUARDED = r"""(^|;)'("*[-=+@－＝＋＠])"""
_BRACED = re.compile(r"(?<![^\0])\{[^{}]*\}(?= *(?:\0|$))")


class MissingColumns(RuledslError):
    """No row has all the columns' names, so a `delimited` file may be in a format with no header."""

    delimited = False


class _Header(NamedTuple):
    line: int
    names: list[str]
    form: str  # the delimiter, the sheet's name, or "" for JSON


def read_table(
    path: StrPath, columns: Sequence[str], encoding: str | None = None, optional: Sequence[str] = ()
) -> pl.DataFrame:
    """The named columns as single-spaced strings, and each row's `line`.

    Names are given in lower case. The header may be in any letter case and order, below a title.
    Other columns and empty rows are left out. An empty cell is "", as is every cell of an `optional`
    column that the file lacks.
    """
    return parse_table(b"".join(read_bytes(os.fspath(path))), path, columns, encoding, optional)


def parse_table(
    data: bytes, file: object, columns: Sequence[str], encoding: str | None, optional: Sequence[str] = ()
) -> pl.DataFrame:
    """As `read_table`, for bytes that were already read."""
    wanted = [*columns, *optional]
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        header, rows = _workbook(data, file, columns)
    elif _JSON.match(text := _FENCE.sub("", decode(data, file, encoding))):
        header, rows = _json_lines(text, file, columns, wanted)
    else:
        try:
            header, rows = _delimited(text, file, columns)
        except MissingColumns as error:
            error.delimited = True
            raise
    for name in wanted:
        if header.names.count(name) > 1:
            raise RuledslError(f"two columns are named `{name}`", file, header.line, "rename or remove one")
    places = {name: header.names.index(name) for name in wanted if name in header.names}
    table = pl.DataFrame(
        {name: [row[i] if i < len(row) else "" for _, row in rows] for name, i in places.items()}
        | {"line": [line for line, _ in rows]},
        dict.fromkeys(places, pl.String) | {"line": pl.Int64},
    )
    if header.form not in ("", "\t"):
        table = table.with_columns(pl.col(list(places)).str.replace_all(_GUARDED, "${1}${2}"))
    table = table.with_columns(
        pl.col(list(places)).str.replace_all(r"[\s\x00]+", " ").str.strip_chars(),
        **{name: pl.lit("") for name in wanted if name not in places},
    ).select(*wanted, "line")
    # Files that were put end to end repeat their header.
    repeated = pl.all_horizontal(pl.col(name).str.to_lowercase() == name for name in columns)
    return table.filter(pl.any_horizontal(pl.col(wanted) != "") & ~(repeated & (len(columns) > 1)))


def _find_header(candidates: Iterable[_Header], file: object, columns: Sequence[str]) -> _Header:
    """The first candidate that has every column."""
    best, missing = None, list(columns)
    for line, cells, form in candidates:
        header = _Header(line, [cell.strip().lstrip("#").strip().lower() for cell in cells], form)
        lacks = [name for name in columns if name not in header.names]
        if not lacks:
            return header
        if len(lacks) < len(missing):
            best, missing = header, lacks
    needs = f"the table needs the columns {', '.join(columns)}"
    if best is None:
        raise MissingColumns("no header row was found", file, hint=needs)
    has = ", ".join(name[:30] for name in best.names[:20] if name)
    raise MissingColumns(
        f"no column is named `{'` or `'.join(missing)}`; there are {has}", file, best.line, needs
    )


def _delimited(text: str, file: object, columns: Sequence[str]) -> tuple[_Header, list[Row]]:
    if "\0" in text:
        raise RuledslError(
            "this is not a text table", file, hint="if it is UTF-16 text, add --encoding utf-16"
        )
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
    header = _find_header(
        (
            _Header(number, next(csv.reader([line], delimiter=mark, skipinitialspace=True)), mark)
            for number, line in enumerate(islice(io.StringIO(text, newline=None), _TITLE_LINES), 1)
            for mark in "\t,;"
        ),
        file,
        columns,
    )
    rows = _tabbed(text, file, header) if header.form == "\t" else list(_split(text, file, header))
    # Beside sentences, a brace is text.
    if header.form == "," and "{" in text and "subject" not in columns:
        rows = [(line, _join_sets(cells)) for line, cells in rows]
    width = len(header.names)
    for line, cells in rows:
        if len(cells) > width and "".join(cells[width:]).strip():
            hint = "name every column in the header, and quote a cell that holds the delimiter"
            raise RuledslError(
                f"this row has {len(cells)} cells, but the header has {width}", file, line, hint
            )
    return header, rows


def _join_sets(cells: list[str]) -> list[str]:
    """A set typed as {r1, r2} is one cell, even without quotes."""
    return _BRACED.sub(lambda found: found[0].replace("\0", ", "), "\0".join(cells)).split("\0")


def _tabbed(text: str, file: object, header: _Header) -> list[Row]:
    """A spreadsheet quotes the cells of a TSV file, while most programs leave quote marks as text."""
    if '"' in text:
        try:
            rows = list(_split(text, file, header))
        except RuledslError:
            pass
        else:
            cells = [cell for _, row in rows for cell in row]
            # Whatever quotes cells also doubles the marks inside them, and never quotes a whole row.
            undoubled = '""' not in text and any('"' in cell for cell in cells)
            if not undoubled and all(cell.count("\t") < max(len(header.names) - 1, 1) for cell in cells):
                return rows
    return list(_split(text, file, header, quoted=False))


def _split(text: str, file: object, header: _Header, quoted: bool = True) -> Iterator[Row]:
    reader = csv.reader(
        islice(io.StringIO(text, newline=None), header.line, None),
        delimiter=header.form,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = header.line + 1
    try:
        for cells in reader:
            yield line, cells
            line = header.line + 1 + reader.line_num
    except csv.Error:
        hint = 'put the whole cell in quotes and double the quote marks inside it: "a ""b"" c"'
        raise RuledslError(
            "a cell's opening quote is not closed at the cell's end", file, line, hint
        ) from None


def _workbook(data: bytes, file: object, columns: Sequence[str]) -> tuple[_Header, list[Row]]:
    rows = read_sheets(data, file)
    candidates = [_Header(line, cells, name) for name in rows for line, cells in rows[name][:_TITLE_LINES]]
    header = _find_header(candidates, file, columns)
    for _, cells, name in candidates:
        if name != header.form and {cell.strip().lower() for cell in cells}.issuperset(columns):
            message = f"{file}: only the sheet `{header.form}` is read, not `{name}`; give each its own file"
            warnings.warn(message, RuledslWarning, stacklevel=2)
    return header, [row for row in rows[header.form] if row[0] > header.line]


def _json_lines(
    text: str, file: object, columns: Sequence[str], wanted: Sequence[str]
) -> tuple[_Header, list[Row]]:
    rows, seen = [], dict[str, None]()
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.strip() or line.lstrip().startswith(("#", "//")):
            continue
        try:
            # Numbers keep their spelling, as in any other table.
            record = json.loads(line, parse_int=str, parse_float=str)
            record = {key.strip().lower(): value for key, value in record.items()}
            rows.append((number, [_cell(record.get(name), name, file, number) for name in wanted]))
        except (ValueError, AttributeError, RecursionError):
            hint = "JSON Lines has one whole object on each line"
            raise RuledslError("this line is not a valid JSON object", file, number, hint) from None
        seen.update(dict.fromkeys(record))
    _find_header([_Header(line, list(seen), "") for line, _ in rows[:1]], file, columns)
    return _Header(0, list(wanted), ""), rows


def _cell(value: Any, name: str, file: object, line: int) -> str:
    """A JSON value as a cell. A list is written with commas, as a set of rules is."""
    items = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise RuledslError(f"`{name}` is not a string", file, line)
    return ", ".join(items).encode().decode()  # Half a surrogate pair fails here, with its line.
