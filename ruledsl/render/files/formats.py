"""The formats of a table, and which one a file's name asks for."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path

from ruledsl.errors import RuledslError
from ruledsl.files import StrPath


class TableFormat(StrEnum):
    tsv = "tsv"
    csv = "csv"
    jsonl = "jsonl"
    parquet = "parquet"
    ttl = "ttl"


_ALIASES = {"": "tsv", "txt": "tsv", "tab": "tsv", "ndjson": "jsonl"}
_INSTEAD = {
    "xlsx": "a spreadsheet opens .csv",
    "xls": "a spreadsheet opens .csv",
    "json": "JSON Lines is .jsonl",
}


def choose_format(output: StrPath | None, named: str | None = None) -> TableFormat:
    """The named format, or else that of the suffix.

    >>> choose_format("a.CSV").value, choose_format(None).value, choose_format("a.dat", "jsonl").value
    ('csv', 'tsv', 'jsonl')
    """
    name = (named or Path(output or "").suffix[1:]).lower()
    try:
        return TableFormat(_ALIASES.get(name, name))
    except ValueError:
        if named:
            raise RuledslError(f"unknown format `{named}`", hint=f"use {', '.join(TableFormat)}") from None
        hint = _INSTEAD.get(name, f"end the name in .{', .'.join(TableFormat)}, or give --format")
        raise RuledslError(
            f"the suffix .{name} names no format that can be written", output, hint=hint
        ) from None
