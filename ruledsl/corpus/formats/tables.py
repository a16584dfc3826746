"""The one reader of tables: TSV, CSV, xlsx and JSON Lines, as people and spreadsheets save them."""

from __future__ import annotations

import io
import json
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from operator import eq
from typing import Any, NamedTuple

import polars as pl

from ruledsl.corpus.formats.delimited import cells_of, delimited_rows
from ruledsl.corpus.formats.workbooks import Number, Row, is_workbook, read_sheets
from ruledsl.corpus.skipping import OnFault, refuse
from ruledsl.corpus.streams import read_bytes, text_lines
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.files import BOM, StrPath, decode

_TITLE_LINES = 100  # how far down the header may stand
_FENCE = re.compile(r"(?m)^```\w*(?=\r?$)")  # around a table that was copied from Markdown
_JSON = re.compile(r'(?:\s*+(?:#|//).*+)*+[\s\[]*+\{\s*+"')
# The apostrophe with which our CSV keeps a spreadsheet from running text as a formula.
_GUARDED = r"""(^|;)'("*[-=+@－＝＋＠])"""
_BRACED = re.compile(r"(?<![^\0])\{[^{}]*\}(?= *(?:\0|$))")
# What other tools call a relation, or a sentence's triples. A row that has these instead is not unlabelled.
OTHER_RELATION_NAMES = (
    *("predicate", "pred", "rel", "verb", "relations"),
    *("triple", "triples", "triplets", "tuples", "facts", "extractions"),
)
_MEASURES = ("ratio", "confidence")  # These are computed with, so a cell's format must not round them.
_NOTHING = ("", "0", "[]")
_ONE_TRIPLE = "give each triple its own line, with `subject`, `relation` and `object`"


class MissingColumns(RuledslError):
    """No row has all the columns' names, so a `delimited` file may be in a format with no header."""

    delimited = False
    matched = 0  # the most names that a row has; with two, it is a faulty header and not data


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
    data: bytes,
    file: object,
    columns: Sequence[str],
    encoding: str | None,
    optional: Sequence[str] = (),
    fault: OnFault = refuse,
) -> pl.DataFrame:
    """As `read_table`, for bytes that were already read."""
    wanted = [*columns, *optional]
    if is_workbook(data):
        header, rows = _workbook(data, file, columns)
    elif _JSON.match(text := _FENCE.sub("", decode(data, file, encoding))):
        header, rows = _json_lines(text, file, columns, wanted, fault)
    else:
        try:
            header, rows = _delimited(text, file, columns, fault)
        except MissingColumns as error:
            error.delimited = error.matched < 2
            raise
    _check_distinct(header, wanted, file)
    if "relation" in columns:
        rows = list(_with_relations(header, rows, file, columns, fault))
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


def table_records(
    chunks: Iterator[bytes], file: str, choices: Sequence[str], encoding: str | None, fault: OnFault
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line and its cells by name, in a table with a column named as one of `choices`.

    Cells keep their spacing. CSV and TSV are read as a stream.
    """
    rows: Iterable[Row]
    chunks = chain([first := next(chunks, b"")], chunks)
    if is_workbook(first):
        header, rows = _workbook(b"".join(chunks), file, choices, either=True)
    else:
        lines = (_FENCE.sub("", line) for line in text_lines(chunks, file, encoding))
        header, rows = _header_and_rows(lines, file, choices, fault, either=True)
        rows = _fitting(header, rows, file, fault)
    _check_distinct(header, choices, file)
    for line, cells in rows:
        # Files that were put end to end repeat their header.
        if "".join(cells).strip() and not all(map(eq, map(column_name, cells), header.names)):
            yield line, dict(zip(header.names, chain(cells, repeat("")), strict=False))


def column_name(cell: str) -> str:
    """A header's cell or a record's key in its plain spelling.

    >>> column_name("# Text "), column_name("Doc ID")
    ('text', 'doc_id')
    """
    name = cell.strip().lstrip("#" + BOM).strip().lower()
    return name[:-3] + "_id" if name.endswith((" id", "-id")) else name


def _check_distinct(header: _Header, names: Sequence[str], file: object) -> None:
    for name in names:
        if header.names.count(name) > 1:
            raise RuledslError(f"two columns are named `{name}`", file, header.line, "rename or remove one")


def _with_relations(
    header: _Header, rows: list[Row], file: object, columns: Sequence[str], fault: OnFault
) -> Iterator[Row]:
    """The rows, less those whose relation stands under another name, as when two tables were joined."""
    others = [name for name in header.names if name in OTHER_RELATION_NAMES]
    for line, cells in rows:
        row = {name: cell.strip().lower() for name, cell in zip(header.names, cells, strict=False)}
        relation = row.get("relation", "")
        filled = [name for name in others if row.get(name, "") not in _NOTHING]
        if not relation and filled:
            fault(RuledslError(f"this row has `{filled[0]}` but no `relation`", file, line, _ONE_TRIPLE))
        elif relation != "relation" and all(row.get(name) == name for name in columns if name != "relation"):
            fault(RuledslError(f"this second header has `{relation}` for `relation`", file, line))
        else:
            yield line, cells


def _find_header(
    candidates: Iterable[_Header], file: object, columns: Sequence[str], either: bool = False
) -> _Header:
    """The first candidate that has every column, or with `either`, any."""
    best, missing = None, list(columns)
    for line, cells, form in candidates:
        header = _Header(line, [*map(column_name, cells)], form)
        lacks = [name for name in columns if name not in header.names]
        if not lacks or (either and len(lacks) < len(columns)):
            return header
        if len(lacks) < len(missing):
            best, missing = header, lacks
    if either:
        hint = "name the column of text in a header row"
        raise MissingColumns(f"no column is named `{'` or `'.join(columns)}`", file, hint=hint)
    needs = f"the table needs the columns {', '.join(columns)}"
    if best is None:
        raise MissingColumns("no header row was found", file, hint=needs)
    has = ", ".join(name[:30] for name in best.names[:20] if name)
    error = MissingColumns(
        f"no column is named `{'` or `'.join(missing)}`; there are {has}", file, best.line, needs
    )
    error.matched = len(columns) - len(missing)
    raise error


def _delimited(text: str, file: object, columns: Sequence[str], fault: OnFault) -> tuple[_Header, list[Row]]:
    if "\0" in text:
        raise RuledslError(
            "this is not a text table", file, hint="if it is UTF-16 text, add --encoding utf-16"
        )
    header, rows = _header_and_rows(io.StringIO(text, newline=None), file, columns, fault)
    # Beside sentences, a brace is text.
    if header.form == "," and "{" in text and "subject" not in columns:
        rows = ((line, _join_sets(cells)) for line, cells in rows)
    return header, list(_fitting(header, rows, file, fault))


def _header_and_rows(
    lines: Iterator[str], file: object, columns: Sequence[str], fault: OnFault, either: bool = False
) -> tuple[_Header, Iterator[Row]]:
    numbered = enumerate(islice(lines, _TITLE_LINES), 1)
    candidates = (_Header(n, cells_of(line, mark), mark) for n, line in numbered for mark in "\t,;")
    header = _find_header(candidates, file, columns, either)
    return header, delimited_rows(lines, header.line + 1, header.form, len(header.names), file, fault)


def _fitting(header: _Header, rows: Iterable[Row], file: object, fault: OnFault) -> Iterator[Row]:
    width = len(header.names)
    for line, cells in rows:
        if len(cells) > width and "".join(cells[width:]).strip():
            hint = "name every column in the header, and quote a cell that holds the delimiter"
            message = f"this row has {len(cells)} cells, but the header has {width}"
            fault(RuledslError(message, file, line, hint))
        else:
            yield line, cells


def _join_sets(cells: list[str]) -> list[str]:
    """A set typed as {r1, r2} is one cell, even without quotes."""
    return _BRACED.sub(lambda found: found[0].replace("\0", ", "), "\0".join(cells)).split("\0")


def _workbook(
    data: bytes, file: object, columns: Sequence[str], either: bool = False
) -> tuple[_Header, list[Row]]:
    rows = read_sheets(data, file)
    candidates = [_Header(line, cells, name) for name in rows for line, cells in rows[name][:_TITLE_LINES]]
    header = _find_header(candidates, file, columns, either)
    for _, cells, name in candidates:
        # A header that lacks a name is still a header, if it has two others.
        shared = {cell.strip().lower() for cell in cells}.intersection(columns)
        if name != header.form and len(shared) >= min(len(columns), 1 if either else 2):
            message = f"{file}: only the sheet `{header.form}` is read, not `{name}`; give each its own file"
            warnings.warn(message, RuledslWarning, stacklevel=2)
    body = [row for row in rows[header.form] if row[0] > header.line]
    for i in (i for i, name in enumerate(header.names) if name in _MEASURES):
        for _, cells in body:
            if i < len(cells) and isinstance(cell := cells[i], Number):
                cells[i] = cell.stored
    return header, body


def _json_lines(
    text: str, file: object, columns: Sequence[str], wanted: Sequence[str], fault: OnFault
) -> tuple[_Header, list[Row]]:
    records: list[tuple[int, dict[str, Any], list[str]]] = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.strip() or line.lstrip().startswith(("#", "//")):
            continue
        try:
            # Numbers keep their spelling, as in any other table.
            record = json.loads(line, parse_int=str, parse_float=str)
            record = {column_name(key): value for key, value in record.items()}
            records.append((number, record, [_cell(record.get(name), name, file, number) for name in wanted]))
        except (ValueError, AttributeError, RecursionError):
            hint = "JSON Lines has one whole object on each line"
            fault(RuledslError("this line is not a valid JSON object", file, number, hint))
        except RuledslError as error:
            fault(error)
    seen = list({key: None for _, record, _ in records for key in record})
    _find_header([_Header(line, seen, "") for line, _, _ in records[:1]], file, columns)
    usual = {key for _, record, _ in records if record.get("relation") for key in record}
    rows = []
    for number, record, cells in records:
        if "relation" in columns and (cause := _lost_relation(record, usual)):
            fault(RuledslError(cause, file, number, _ONE_TRIPLE))
        else:
            rows.append((number, cells))
    return _Header(0, list(wanted), ""), rows


def _lost_relation(record: dict[str, Any], usual: set[str]) -> str | None:
    """Why a record that is meant to hold a triple would be read without its relation.

    `usual` has the keys of the records that have a relation.
    """
    if record.get("relation"):
        return None
    for key, value in record.items():
        items = value if isinstance(value, list) else [value]
        nested = key not in usual and any(map(_is_triple, items))
        if nested or (key in OTHER_RELATION_NAMES and value and value not in _NOTHING):
            return f"this record has `{key[:30]}` but no `relation`"
    if "relation" not in record and (record.get("subject") or record.get("object")):
        keys = ", ".join(key[:30] for key in list(record)[:20])
        return f"this record has no `relation`; its keys are {keys}"
    return None


def _is_triple(item: object) -> bool:
    if isinstance(item, dict):
        return not item.keys().isdisjoint(("subject", "relation", *OTHER_RELATION_NAMES))
    return isinstance(item, list) and len(item) == 3


def _cell(value: Any, name: str, file: object, line: int) -> str:
    """A JSON value as a cell. A list is written with commas, as a set of rules is."""
    items = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise RuledslError(f"`{name}` is not a string", file, line)
    return ", ".join(items).encode().decode()  # Half a surrogate pair fails here, with its line.
