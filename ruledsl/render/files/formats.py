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


GRAPH_BASE = "http://example.org/graph/"


class GraphFormat(StrEnum):
    ttl = "ttl"
    csv = "csv"
    parquet = "parquet"
    jsonl = "jsonl"


def graph_files(output: StrPath, named: str | None = None) -> tuple[GraphFormat, list[Path]]:
    """A graph's format and its files. Neo4j's are the nodes and then the relationships.

    >>> [[file.as_posix() for file in graph_files(name)[1]] for name in ("kg.csv", "kg")]
    [['kg.nodes.csv', 'kg.csv'], ['kg/nodes.csv', 'kg/relationships.csv']]
    """
    path = Path(output)
    folder = path.is_dir() or str(output).endswith("/") or not path.suffix
    name = (named or ("csv" if folder else path.suffix[1:])).lower()
    if name not in GraphFormat.__members__:
        hint = f"end the name in .{', .'.join(GraphFormat)}, or name a folder for Neo4j's two files"
        raise RuledslError(f"a graph can't be written as `{name}`", output, hint=hint)
    if name != GraphFormat.csv:
        return GraphFormat(name), [path]
    if folder:
        return GraphFormat.csv, [path / "nodes.csv", path / "relationships.csv"]
    return GraphFormat.csv, [path.with_suffix(f".nodes{path.suffix}"), path]
