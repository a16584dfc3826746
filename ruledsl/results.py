"""What results share: a JSON form, and a table that prints and converts.

Results are made below `render` and `api`, so the methods that need those packages import them on use.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from ruledsl.extras import require

if TYPE_CHECKING:
    from ruledsl.api.tables import Table

Json = dict[str, Any]


class Record:
    """A part of a result, whose JSON form has the attributes that `json_keys` names."""

    json_keys: ClassVar[tuple[str, ...]] = ()

    def to_json(self) -> Json:
        return json_of(self, *self.json_keys)


def json_of(owner: object, *names: str) -> Json:
    """Some attributes, as plain lists and dictionaries."""
    return {name: plain(getattr(owner, name)) for name in names}


def plain(value: Any) -> Any:
    """A record's JSON form, any other dataclass's fields as a dictionary, and a tuple as a list."""
    if isinstance(value, Record):
        return value.to_json()
    if is_dataclass(value):
        return json_of(value, *(field.name for field in fields(value)))
    return list(map(plain, value)) if isinstance(value, tuple | list) else value


class Tabular(ABC):
    """A result that prints as a table and converts to one."""

    @abstractmethod
    def to_polars(self) -> pl.DataFrame: ...

    @abstractmethod
    def _caption(self) -> str: ...

    def _shown(self) -> pl.DataFrame:
        return self.to_polars()

    def to_pandas(self) -> Any:
        """A pandas DataFrame. It is built from lists, since Polars' own conversion needs PyArrow."""
        pandas = require("pandas", "pandas")
        types = {pl.Int64: "Int64", pl.Float64: "float64", pl.Boolean: "boolean"}
        return pandas.DataFrame(
            {
                column.name: pandas.Series(column.to_list(), dtype=types.get(column.dtype.base_type()))
                for column in self.to_polars()
            }
        )

    def __repr__(self) -> str:
        from ruledsl.render.frames import as_text

        return as_text(self._caption(), self._shown())

    def _repr_html_(self) -> str:
        from ruledsl.render.frames import as_html

        return as_html(self._caption(), self._shown())


class Result(Tabular):
    """The result of `evaluate`, `significance` or `select`."""

    @abstractmethod
    def to_json(self) -> Json:
        """Plain lists and dictionaries, as `--format json` prints them."""

    @property
    def table(self) -> Table:
        """The rows of `to_polars`, to iterate over or to write to a file."""
        from ruledsl.api.tables import Table

        return Table.of(self.to_polars())


def frame_of(rows: Iterable[Mapping[str, object]], **schema: type[pl.DataType] | pl.DataType) -> pl.DataFrame:
    """The named keys of each row; a missing one is null."""
    return pl.DataFrame([[row.get(name) for name in schema] for row in rows], schema, orient="row")
