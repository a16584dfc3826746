"""The file of labels that the workbench edits. It is the only record of them, and others may edit it too."""

from __future__ import annotations

import csv
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock
from typing import Literal, NamedTuple

import polars as pl
from polars import col

from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.formats.tables import parse_table
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.marks import HAS_TRIPLE, MARKS, VALUES, resolved
from ruledsl.evaluation.gold.wording import folded, trimmed
from ruledsl.files import BOM, StrPath, decode_utf8, os_errors, whole_file
from ruledsl.render.files.formats import TableFormat
from ruledsl.render.files.writers import write_frames

_NEEDED = ("sentence", *SLOTS)
_OWN = (*_NEEDED, *MARKS)
_FORMATS = {".tsv": TableFormat.tsv, ".csv": TableFormat.csv}


def sentence_keys(sentences: pl.Series | list[str]) -> pl.Series:
    """Equal for sentences that are one sentence in a table of labels."""
    return pl.select(
        folded(pl.lit(pl.Series(sentences))).str.replace_all(r"[\s\x00]+", " ").str.strip_chars()
    ).to_series()


def wordings(triples: pl.DataFrame) -> pl.Series:
    """Equal for triples that are equal under the match mode `exact`."""
    texts, size = (
        trimmed(pl.concat([triples[slot] for slot in SLOTS])).str.replace_all(r"\s+", ""),
        len(triples),
    )
    slots = pl.DataFrame({slot: texts.slice(i * size, size) for i, slot in enumerate(SLOTS)})
    return slots.select(wording=pl.concat_str(SLOTS, separator=" ")).to_series()


@dataclass(frozen=True)
class Change:
    """New marks for one sentence; None keeps a mark. The `verdict` "" takes the triple's row away.

    A sentence that is new to the file is `chosen`, unless `sampling` says otherwise.
    """

    sentence: str
    triple: tuple[str, str, str] | None = None
    verdict: Literal["right", "wrong", ""] = ""
    complete: Literal["yes", "no"] | None = None
    sampling: Literal["random", "chosen", ""] | None = None

    def __post_init__(self) -> None:
        slots = list(self.triple or ())
        if len(slots) not in (0, 3) or not all(isinstance(text, str) for text in (self.sentence, *slots)):
            raise RuledslError("a label is a sentence and three slots of text")
        marks = (self.verdict, self.complete, self.sampling)
        if any(mark not in (None, "", *VALUES[name]) for name, mark in zip(MARKS, marks, strict=True)):
            raise RuledslError("this is no mark of a label")
        if slots and not "".join(slots).strip():
            raise RuledslError("this triple is empty")


class _Table(NamedTuple):
    """`header` has the name that the file gives each column of `rows`, and `title` the lines above it."""

    title: str
    header: dict[str, str]
    rows: pl.DataFrame


class LabelFile:
    """A TSV or CSV file, which need not exist yet. Its rows keep their order and any further columns."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        if self.path.suffix.lower() not in _FORMATS:
            raise RuledslError(
                "the workbench writes labels as TSV or CSV", path, hint="name a .tsv or .csv file"
            )
        if not self.path.resolve().parent.is_dir():
            raise RuledslError("there is no such folder", self.path.parent)
        self._lock = Lock()

    def read(self) -> pl.DataFrame:
        """The rows, with their marks resolved, the `key` of their sentence and their triple's `wording`."""
        return _keyed(self._parsed(self._bytes()).rows)

    def apply(self, change: Change) -> Change:
        """Put a change on the disk, and return the one that undoes it."""
        with self._lock, os_errors(self.path), _locked_folder(self.path.resolve().parent):
            table = self._parsed(data := self._bytes())
            rows, undo = _changed(table.rows, change)
            rows = rows.select(list(table.header))
            # A column with no name stays only if it holds something.
            header = {own: name for own, name in table.header.items() if name or (rows[own] != "").any()}
            rows = rows.select(col(own).alias(name or own) for own, name in header.items())
            form, body = _FORMATS[self.path.suffix.lower()], io.BytesIO()
            write_frames([rows], rows.schema, form, body)
            text = BOM * (form is TableFormat.csv) + table.title + decode_utf8(body.getvalue(), self.path)
            self._parsed(text.encode())  # What could not be read again must not replace the file.
            with whole_file(self.path) as stream:
                stream.write(text.encode())
                if self._bytes() != data:
                    raise RuledslError("another program has just saved this file; try again", self.path)
        return undo

    def _bytes(self) -> bytes:
        with os_errors(self.path):
            return self.path.read_bytes() if self.path.exists() else b""

    def _parsed(self, data: bytes) -> _Table:
        text = decode_utf8(data, self.path)
        lines = io.StringIO(text if text.strip() else "\t".join(_OWN), newline="").readlines()
        headers = (
            (number, mark, names)
            for number, line in enumerate(lines)
            for mark in "\t,;"
            if {*_NEEDED} <= {*map(_plain, names := next(csv.reader([line[:10_000]], delimiter=mark)))}
        )
        if (found := next(headers, None)) is None:
            raise RuledslError(f"no row has the names of the columns {', '.join(_NEEDED)}", self.path)
        number, mark, names = found
        # The reader of tables takes columns by name, and a user's may have any name or none.
        own = [_plain(name) if _plain(name) in _OWN else f"column {i}" for i, name in enumerate(names, 1)]
        title, header = "".join(lines[:number]), dict(zip(own, names, strict=True))
        header |= {name: name for name in MARKS if name not in header}
        renamed = "".join(["\n" * number, mark.join(own), "\n", *lines[number + 1 :]]).encode()
        rows = parse_table(
            renamed, self.path, _NEEDED, None, [name for name in header if name not in _NEEDED]
        )
        for line in rows.filter(sentence="")["line"].head(1):
            raise RuledslError("this row has no sentence", self.path, line)
        return _Table(title, header, resolved(rows, self.path).drop("line"))


def _plain(name: str) -> str:
    return name.strip().lstrip("#").strip().lower()


def _keyed(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(wordings(rows), key=sentence_keys(rows["sentence"]))


def _changed(rows: pl.DataFrame, change: Change) -> tuple[pl.DataFrame, Change]:
    """The rows after a change, and the change that would undo it."""
    cells = dict.fromkeys(rows.columns, "") | {"sentence": change.sentence, "verdict": change.verdict or ""}
    cells |= dict(zip(SLOTS, change.triple or ("", "", ""), strict=True))
    rows = _keyed(pl.concat([rows, pl.DataFrame([cells])])).with_columns(place=pl.int_range(pl.len()))
    rows, new = rows.head(-1), rows.tail(1)
    mine = col("key") == new["key"][0]
    own, undo = rows.filter(mine), replace(change, verdict="")
    complete, sampling = own.select("complete", "sampling").row(0) if len(own) else ("no", "")
    undo = replace(undo, complete=change.complete and complete, sampling=sampling if len(own) else None)
    if change.sampling is not None or own.is_empty():
        sampling = "chosen" if change.sampling is None else change.sampling
    complete = change.complete or complete
    new = new.with_columns(place=pl.lit(own["place"].max() if len(own) else len(rows), pl.Int64))
    if change.triple:
        same = col("wording") == new["wording"][0]
        for *slots, verdict in own.filter(same).select(*SLOTS, "verdict").head(1).rows():
            undo = replace(undo, triple=tuple(slots), verdict=verdict)
        if not change.verdict:
            own = own.filter(~same)
        elif undo.verdict:
            own = own.with_columns(verdict=pl.when(same).then(pl.lit(change.verdict)).otherwise("verdict"))
        else:
            own = pl.concat([own, new])
    if len(own.filter(HAS_TRIPLE)) or complete == "no":
        own = own.filter(HAS_TRIPLE)
    elif own.is_empty():  # A row with no triple says that a complete sentence has none.
        own = new.with_columns(**dict.fromkeys((*SLOTS, "verdict"), pl.lit("")))
    own = own.with_columns(complete=pl.lit(complete), sampling=pl.lit(sampling))
    return pl.concat([rows.filter(~mine), own]).sort("place", maintain_order=True), undo


@contextmanager
def _locked_folder(folder: Path) -> Iterator[None]:
    """Keep another workbench waiting, and end with the folder's new entry on the disk."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
