"""The result of matching one premise."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ruledsl.arrays import Ints


@dataclass(frozen=True)
class Matches:
    """A table with a row for each match, in no particular order. -1 stands for no node.

    A pattern has a column for each of `names`. A path has no names, and its nodes in order.
    """

    columns: tuple[Ints, ...]
    required: int  # the leading columns that count as the match's nodes; the rest are `maybe` names
    names: tuple[str, ...] = ()
    label: Ints | None = None  # for a path of one edge, its label code, and otherwise -1

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, name: str) -> Ints:
        return self.columns[self.names.index(name)]

    def take(self, rows: Ints, shift: Ints | None = None) -> Matches:
        """The chosen rows, with their nodes moved by `shift`."""
        columns = tuple(column.take(rows) for column in self.columns)
        if shift is not None:
            columns = tuple(np.where(column < 0, -1, column + shift) for column in columns)
        return Matches(
            columns, self.required, self.names, None if self.label is None else self.label.take(rows)
        )
