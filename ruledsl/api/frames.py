"""Data frames and lists as input. They become JSON Lines, so that they are read exactly as files are."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypeAlias, TypeGuard

import polars as pl

from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.batching import sized
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.formats.records import ID_FIELDS
from ruledsl.corpus.formats.tables import column_name
from ruledsl.corpus.inputs import Input, InputFormat
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.reading import read_inputs
from ruledsl.corpus.streams import BLOCK_BYTES
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.gold.reading import parse_gold


class Pandas(Protocol):
    """A pandas DataFrame or Series. pandas is optional, so its own types can't be named."""

    @property
    def notna(self) -> Callable[[], Any]: ...


Frame: TypeAlias = pl.DataFrame | pl.Series | Pandas
Columns: TypeAlias = Mapping[str, Sequence[object]]

FRAME = "<frame>"


def is_frame(item: object) -> TypeGuard[Frame]:
    # Whoever holds a pandas frame has imported pandas.
    pandas = sys.modules.get("pandas")
    return isinstance(item, pl.DataFrame | pl.Series) or (
        pandas is not None and isinstance(item, pandas.DataFrame | pandas.Series)
    )


def _values(series: Any) -> list[object]:
    if isinstance(series, pl.Series):
        return (series.fill_nan(None) if series.dtype.is_float() else series).to_list()
    return list(series.astype(object).where(series.notna(), None))


def columns_of(frame: Any, needed: Sequence[Sequence[str]], optional: Sequence[str] | None = None) -> Columns:
    """A column for each choice of names in `needed`, in any letter case, and the `optional` ones or else all.

    A series is text by default.
    """
    if hasattr(frame, "columns"):
        named = [(column_name(str(name)), name) for name in frame.columns]
    else:
        name = "sentence" if str(frame.name).strip().lower() == "sentence" else "text"
        frame, named = {name: frame}, [(name, name)]
    names = [name for name, _ in named]
    if optional is None:
        optional = [name for name in names if names.count(name) == 1 or name in ID_FIELDS]
    chosen = [name for name in optional if name in names]
    for choices in needed:
        present = [name for name in choices if name in names]
        if not present:
            has = ", ".join(name[:30] for name in names[:20]) or "none"
            raise RuledslError(f"no column is named `{'` or `'.join(choices)}`; there are {has}", FRAME)
        chosen.append(present[0])
    for name in chosen:
        if names.count(name) > 1:
            raise RuledslError(f"two columns are named `{name}`", FRAME, hint="rename or remove one")
    return {name: _values(frame[dict(named)[name]]) for name in chosen}


def _plain(value: object) -> object:
    """pandas holds a cell's list as a NumPy array."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def json_lines(columns: Columns) -> Iterator[bytes]:
    """A line for each row, so that a message's line number is the row's, from 1."""
    for row in zip(*columns.values(), strict=True):
        yield json.dumps(dict(zip(columns, row, strict=True)), default=_plain, skipkeys=True).encode() + b"\n"


def parse_rows(columns: Columns, source: str, options: ReadOptions) -> Iterator[Corpus]:
    """Parse the records in a `text` or `sentence` column."""
    for row, value in enumerate(columns.get("text", columns.get("sentence", ())), 1):
        if not isinstance(value, str | None):
            raise RuledslError(f"expected text, not {type(value).__name__}", source, row)
    chunks = map(b"".join, sized(json_lines(columns), len, BLOCK_BYTES))
    yield from read_inputs([Input(source, InputFormat.JSONL, chunks)], replace(options, encoding=None))


def gold_of(frame: Frame, options: ReadOptions, parse: bool, corpus: Corpus | None = None) -> Gold:
    """The labels in a frame that has the columns of a labelled table, or records with `relations`."""
    columns = columns_of(frame, ())
    if corpus is None and ("subject" in columns or columns.keys().isdisjoint(("entities", "subject_id"))):
        needed = [(name,) for name in ("sentence", *SLOTS)]
        columns = columns_of(frame, needed)
    if not (data := b"".join(json_lines(columns))):
        raise RuledslError("this frame has no rows", FRAME)
    return parse_gold(data, FRAME, replace(options, encoding=None), parse, corpus)
