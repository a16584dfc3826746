"""Lists of terms, alone or with their right classes."""

from __future__ import annotations

import csv
import os
import re
import warnings
from collections.abc import Sequence

import polars as pl
from polars import col

from ruledsl.corpus.formats.tables import parse_table
from ruledsl.corpus.formats.workbooks import Row, is_workbook, read_sheets
from ruledsl.corpus.knowledge.labels import spaced
from ruledsl.corpus.knowledge.tables import Knowledge
from ruledsl.corpus.knowledge.vocabularies import local_name
from ruledsl.corpus.streams import read_bytes
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.files import StrPath, decode
from ruledsl.syntax.spelling import nearest

_TITLE_LINES = 10  # how far down the header may stand
_RECORD = re.compile(r'(?m)^[\s\[]*\{\s*"')
# Other words that head the two columns.
_OTHER_HEADER = re.compile(
    r"(?i)(?!\W*term\W+class\b)"
    r'\s*"?(?:terms"?\s*$|(?:terms?|names?|targets?)"?[\t,;] *"?(?:class(?:es)?|type|gold|iri)\b)'
)


def _has_header(rows: Sequence[Row]) -> bool:
    """Whether a cell "term" heads a column. Below the first row it may be an entry, so more is asked."""
    above: list[int] = []  # the number of filled cells in each row
    for at, (_, cells) in enumerate(rows[:_TITLE_LINES]):
        names = [name for cell in cells if (name := cell.strip().lstrip("#").strip().lower())]
        if "term" in names:
            below = [row for _, row in rows[at + 1 :]]
            titled = len(names) > max(above, default=0) and below and all(len(row) > 1 for row in below)
            if not above or "class" in names or titled:
                return True
        if names and not cells[0].startswith(("# ", "```")):
            above.append(len(names))
    return False


def _cells(lines: list[str], mark: str) -> list[Row]:
    """The first lines that are not blank, cut at a delimiter. A header's names are short."""
    return [
        (number, next(csv.reader([line[:1000]], delimiter=mark, skipinitialspace=True)))
        for number, line in enumerate(lines[: 2 * _TITLE_LINES], 1)
        if line.strip()
    ]


def _as_text(rows: list[Row]) -> str:
    """A sheet as TSV, from its first filled column, with each row on its own line."""
    start = min(next(i for i, cell in enumerate(cells) if cell) for _, cells in rows)
    lines = [""] * rows[-1][0]
    for line, cells in rows:
        lines[line - 1] = "\t".join(" ".join(cell.split()) for cell in cells[start : start + 2])
    return "\n".join(lines)


def _read(path: StrPath, encoding: str | None, columns: list[str]) -> pl.DataFrame:
    """A table with these columns. Without a header, the term comes first and the class second."""
    data = b"".join(read_bytes(os.fspath(path)))
    if is_workbook(data):
        sheets = list(read_sheets(data, path).values())
        if not sheets or any(_has_header(rows) for rows in sheets):
            return parse_table(data, path, columns, encoding)
        text = _as_text(sheets[0])
        if len(sheets) > 1:
            warnings.warn(f"{path}: only the first sheet is read", RuledslWarning, stacklevel=2)
    else:
        text = decode(data, path, encoding)
    written = re.split(r"\r\n?|\n", text)
    lines = ["" if line.startswith(("# ", "```")) else line for line in written]
    if _OTHER_HEADER.match(lines[0]):
        lines[0] = ""
    elif _RECORD.search("\n".join(lines[:_TITLE_LINES])) or any(
        _has_header(_cells(written, mark)) for mark in "\t,;"
    ):
        return parse_table(data, path, columns, encoding)
    for number, line in enumerate(lines[1:_TITLE_LINES], 2):
        if line.strip().lower() == "term" and not lines[number - 2].strip():
            message = f"{path}:{number}: `{line.strip()}` is read as a term; as a header, it must come first"
            warnings.warn(message, RuledslWarning, stacklevel=2)
    filled = [line for line in lines if line.strip(" ,;")]
    # A comma is part of a name, as in "Albany, Georgia", unless a class has to follow or an IRI does.
    second = r"" if len(columns) > 1 else r' *"?<?(?:https?|urn):'
    marks = (mark for mark in ";," if all(re.search(mark + second, line) for line in filled))
    mark = "\t" if "\t" in text else next(marks, "\t")
    header = mark.join(["term", "class"] + ["other"] * (20 * (mark == "\t")))
    rows = parse_table("\n".join([header, *lines]).encode(), path, columns, None)
    return rows.with_columns(col("line") - 1)


def _named(rows: pl.DataFrame, path: StrPath) -> pl.DataFrame:
    rows = rows.filter(col("term") != "").with_columns(col("term").str.normalize("NFC"))
    if not len(rows):
        raise RuledslError("this file lists no terms", path, hint="write one term on each line")
    return rows


def read_terms(path: StrPath, encoding: str | None = None) -> list[str]:
    return _named(_read(path, encoding, ["term"]), path)["term"].to_list()


def read_classes(path: StrPath, encoding: str | None = None) -> list[tuple[str, str, int | None]]:
    """Each term, its class as written, and the line."""
    return _named(_read(path, encoding, ["term", "class"]), path).rows()


def gold_classes(
    rows: list[tuple[str, str, int | None]], knowledge: Knowledge, file: object
) -> dict[str, list[int]]:
    """Each term's right classes, which may be given by IRI, by local name or by label."""
    short: dict[str, set[int]] = {}
    for iri, index in knowledge.classes.items():
        short.setdefault(local_name(iri), set()).add(index)
    # The text is not read yet, so its language is not known, and any label will do.
    named = knowledge.tables["class labels"].join(knowledge.tables["classes"], on="iri")
    named = named.with_columns(label=col("text").str.to_lowercase())
    is_own = col("language").is_in(["", knowledge.language])
    named = named.filter(is_own | ~is_own.any().over("label")).filter(
        col("rank") == col("rank").min().over("label")
    )
    labels = dict(named.group_by("label").agg("class").iter_rows())
    gold: dict[str, list[int]] = {}
    for term, written, line in rows:
        name = written.removeprefix("<").removesuffix(">")
        if not name:
            raise RuledslError(f"`{term}` has no class", file, line, "write the term, a tab and the class")
        found: set[int] | None
        if name in knowledge.classes:
            found = {knowledge.classes[name]}
        else:
            # OBO's id SYMP:0000064 has the local name SYMP_0000064.
            found = short.get(name.replace(":", "_")) or short.get(
                name.rpartition(":")[2] * ("/" not in name)
            )
            found = found or set(labels.get(name.lower(), ()))
        if not found:
            close = nearest(local_name(name), short)
            hint = f"did you mean `{knowledge.hierarchy.iris[min(short[close])]}`?" if close else None
            raise RuledslError(f"the ontology has no class `{name}`", file, line, hint)
        if len(found) > 1:
            choices = " or ".join(knowledge.hierarchy.iris[each] for each in sorted(found))
            raise RuledslError(f"`{name}` names several classes", file, line, f"write {choices}")
        gold.setdefault(spaced(term), []).extend(found)
    return gold
