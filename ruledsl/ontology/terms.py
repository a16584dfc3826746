"""Lists of terms, alone or with their right classes."""

from __future__ import annotations

import os
import re

import polars as pl
from polars import col

from ruledsl.corpus.streams import read_bytes
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.tables import parse_table
from ruledsl.files import StrPath, decode
from ruledsl.ontology.hierarchy import local_name
from ruledsl.ontology.knowledge import Knowledge, spaced
from ruledsl.syntax.spelling import nearest

_HEADER = re.compile(r'(?im)(?:^|[\t,;])[ "#]*term[ "]*(?:[\t,;]|\r?$)|^\s*\{')
# Other words that head the two columns.
_OTHER_HEADER = re.compile(
    r'(?i)\s*"?(?:terms"?\s*$|(?:terms?|names?|targets?)"?[\t,;] *"?(?:class(?:es)?|type|gold|iri)\b)'
)


def _read(path: StrPath, encoding: str | None, columns: list[str]) -> pl.DataFrame:
    """A table with these columns. Without a header, the term comes first and the class second."""
    data = b"".join(read_bytes(os.fspath(path)))
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return parse_table(data, path, columns, encoding)
    text = decode(data, path, encoding)
    lines = ["" if line.startswith("# ") else line for line in re.split(r"\r\n?|\n", text)]
    if _OTHER_HEADER.match(lines[0]):
        lines[0] = ""
    elif _HEADER.search("\n".join(text.splitlines()[:10])):
        return parse_table(data, path, columns, encoding)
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
    labels = dict(knowledge.class_labels.group_by("label").agg("reading").iter_rows())
    gold: dict[str, list[int]] = {}
    for term, written, line in rows:
        name = written.removeprefix("<").removesuffix(">")
        if not name:
            raise RuledslError(f"`{term}` has no class", file, line, "write the term, a tab and the class")
        if name in knowledge.classes:
            found = {knowledge.classes[name]}
        else:
            found = short.get(name if "/" in name else name.rpartition(":")[2]) or set(
                labels.get(name.lower(), ())
            )
        if not found:
            close = nearest(local_name(name), short)
            hint = f"did you mean `{knowledge.hierarchy.iris[min(short[close])]}`?" if close else None
            raise RuledslError(f"the ontology has no class `{name}`", file, line, hint)
        if len(found) > 1:
            choices = " or ".join(knowledge.hierarchy.iris[each] for each in sorted(found))
            raise RuledslError(f"`{name}` names several classes", file, line, f"write {choices}")
        gold.setdefault(spaced(term), []).extend(found)
    return gold
