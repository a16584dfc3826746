"""Results as tables."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable, Iterator, Sequence, Sized
from functools import cache
from operator import index
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, overload

import polars as pl

from ruledsl.api.overwriting import refuse_overwrite
from ruledsl.compiler.ir import SLOTS
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath, whole_file
from ruledsl.lazy import lazy
from ruledsl.render.files.columns import PLACE, TRIPLE_SCHEMA, holds_triples, triple_frame
from ruledsl.render.files.formats import TableFormat, choose_format
from ruledsl.render.files.writers import write_frames
from ruledsl.results import Tabular

if TYPE_CHECKING:
    from ruledsl.engine.triples import Triples


@cache
def _row_type(columns: tuple[str, ...]) -> Any:
    fields = namedtuple("fields", columns, rename=True)  # type: ignore[misc]
    # Pickle can't find a class that is made on the spot.
    return type("Row", (fields,), {"__slots__": (), "__reduce__": lambda row: (_row, (columns, tuple(row)))})


def _row(columns: tuple[str, ...], values: tuple[object, ...]) -> Any:
    return _row_type(columns)._make(values)


class Table(Tabular):
    """Rows whose strings are built only when someone looks at them. `inputs` are never written over."""

    nouns = "row", "rows"

    def __init__(self, parts: Sequence[Sized], inputs: Sequence[StrPath] = ()) -> None:
        self.parts, self._inputs = parts, inputs

    @classmethod
    def of(cls, frame: pl.DataFrame, inputs: Sequence[StrPath] = ()) -> Self:
        table = cls((), inputs)
        table._frame = frame
        return table

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        return self.of, (self._frame, self._inputs)  # The corpus stays behind.

    def _build(self) -> pl.DataFrame:
        return pl.DataFrame()

    @lazy
    def _frame(self) -> pl.DataFrame:
        return self._build()

    def __len__(self) -> int:
        return sum(map(len, self.parts)) if self.parts else len(self._frame)

    @property
    def columns(self) -> list[str]:
        return self._frame.columns

    def __iter__(self) -> Iterator[Any]:
        """The rows, as named tuples."""
        return map(_row_type(tuple(self.columns))._make, self._frame.iter_rows())

    @overload
    def __getitem__(self, key: slice) -> Self: ...
    @overload
    def __getitem__(self, key: str) -> list[Any]: ...
    @overload
    def __getitem__(self, key: SupportsIndex) -> Any: ...
    def __getitem__(self, key: slice | str | SupportsIndex) -> Any:
        """Some rows as a table, a column as a list, or one row."""
        if isinstance(key, slice):
            return self.of(self._frame[key], self._inputs)
        if isinstance(key, str):
            if key not in self.columns:
                raise KeyError(f"no column is named `{key}`; there are {', '.join(self.columns)}")
            return self._frame[key].to_list()
        if not -len(self) <= index(key) < len(self):
            raise IndexError(f"there is no row {key} among {self._caption()}")
        return _row(tuple(self.columns), self._frame.row(index(key)))

    def to_polars(self) -> pl.DataFrame:
        return self._frame.clone()

    def write(self, path: StrPath, format: str | None = None) -> None:
        """Save as tsv, csv, jsonl, parquet or, for triples, ttl. By default the suffix chooses."""
        form, frame = choose_format(path, format), self._frame
        if form is TableFormat.ttl and not holds_triples(frame.schema):
            raise RuledslError("only triples can be written as Turtle", path)
        sources = frame["source"].unique() if "source" in frame.columns else ()
        refuse_overwrite(Path(path), (*self._inputs, *sources))
        with whole_file(path) as stream:
            write_frames([frame], frame.schema, form, stream)

    def _caption(self) -> str:
        return f"{len(self):,} {self.nouns[len(self) != 1]}"

    def _shown(self) -> pl.DataFrame:
        """What was found, then where; no offsets."""
        if "sentence" not in self.columns:
            return self._frame
        found = self._frame.drop(*PLACE, "doc_id", strict=False).select(pl.exclude(pl.Int64))
        return self._frame.select(*found, "sentence_id", "sentence")


class TripleTable(Table):
    """Triples, with the columns of a line of `extract --format jsonl`."""

    nouns = "triple", "triples"
    parts: Sequence[Triples]

    def __init__(
        self, parts: Sequence[Triples], inputs: Sequence[StrPath] = (), schema: pl.Schema = TRIPLE_SCHEMA
    ) -> None:
        super().__init__(parts, inputs)
        self._schema = schema

    def _build(self) -> pl.DataFrame:
        return pl.concat([self._schema.to_frame(), *map(triple_frame, self.parts)])

    def tuples(self) -> list[tuple[str, str, str]]:
        """Each (subject, relation, object)."""
        if not self.parts:
            return self._frame.select(SLOTS).rows()
        return [triple for part in self.parts for triple in part.texts()]
