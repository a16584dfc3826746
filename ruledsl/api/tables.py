"""Results as tables."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import namedtuple
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import polars as pl

from ruledsl.export.columns import TRIPLE_SCHEMA, triple_frame
from ruledsl.extraction.triples import Triples


class Table(ABC):
    """Rows whose strings are built only when someone looks at them."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _build(self) -> pl.DataFrame: ...

    @cached_property
    def _frame(self) -> pl.DataFrame:
        return self._build()

    def to_polars(self) -> pl.DataFrame:
        return self._frame.clone()

    def __iter__(self) -> Iterator[Any]:
        """The rows, as named tuples."""
        row: Any = namedtuple("Row", self._frame.columns, rename=True)  # type: ignore[misc]
        return map(row._make, self._frame.iter_rows())

    def __repr__(self) -> str:
        return repr(self._frame)


class TripleTable(Table):
    """Triples, with the columns of a line of `extract --format jsonl`."""

    def __init__(self, parts: list[Triples]) -> None:
        self.parts = parts

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def _build(self) -> pl.DataFrame:
        return pl.concat([TRIPLE_SCHEMA.to_frame(), *map(triple_frame, self.parts)])

    def tuples(self) -> list[tuple[str, str, str]]:
        """Each (subject, relation, object)."""
        return [triple for part in self.parts for triple in part.texts()]
