"""Data frames and lists as input. They become JSON Lines, so that they are read exactly as files are."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypeAlias, TypeGuard

import polars as pl

from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.batching import pooled
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.formats.jsonl import jsonl_passages
from ruledsl.corpus.formats.tables import OTHER_RELATION_NAMES
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.skipping import Invalid
from ruledsl.corpus.streams import Block
from ruledsl.corpus.text.parsing import parse_passages
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.gold.marks import MARKS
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


def columns_of(frame: Any, needed: Sequence[Sequence[str]], optional: Sequence[str] = ()) -> Columns:
    """One column for each choice of names in `needed`, in any letter case. A series is text by default."""
    if hasattr(frame, "columns"):
        named = [(str(name).strip().lower(), name) for name in frame.columns]
    else:
        name = "sentence" if str(frame.name).strip().lower() == "sentence" else "text"
        frame, named = {name: frame}, [(name, name)]
    names = [name for name, _ in named]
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


def json_lines(columns: Columns) -> bytes:
    """A line for each row, so that a message's line number is the row's, from 1."""
    rows = zip(*columns.values(), strict=True)
    return "\n".join(json.dumps(dict(zip(columns, row, strict=True)), default=str) for row in rows).encode()


def parse_rows(columns: Columns, source: str, options: ReadOptions) -> Iterator[Corpus]:
    """Parse a `text` or `sentence` column."""
    for row, value in enumerate(columns.get("text", columns.get("sentence", ())), 1):
        if not isinstance(value, str | None):
            raise RuledslError(f"expected text, not {type(value).__name__}", source, row)
    invalid = Invalid(options.skip_invalid)
    passages = jsonl_passages([Block(source, 1, json_lines(columns))], options, invalid)
    yield from pooled(parse_passages(passages, options, invalid))
    invalid.warn()


def gold_of(frame: Frame, options: ReadOptions, parse: bool) -> Gold:
    """The labelled triples in a frame with the columns of a labelled table."""
    optional = (*OTHER_RELATION_NAMES, *MARKS)
    data = json_lines(columns_of(frame, [(name,) for name in ("sentence", *SLOTS)], optional))
    if not data:
        raise RuledslError("this frame has no rows", FRAME)
    return parse_gold(data, FRAME, replace(options, encoding=None), parse)
