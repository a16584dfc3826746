"""A batch of Docs whose annotations are read and written a column at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IDS  # type: ignore[import-not-found]
from spacy.tokens import Doc

from ruledsl.arrays import Bits, Ints, offsets, scramble

NAMES = {number: name for name, number in IDS.items()}
# Attributes that a word has before any component runs.
LEXICAL = frozenset({"ORTH", "LOWER", "NORM", "PREFIX", "SUFFIX", "SHAPE", "SPACY", "IS_SPACE"})
# No network that is run here reads these, so they can stay out of the Docs, where writing them is slow.
DEFERRED = frozenset({"TAG", "POS", "MORPH", "LEMMA"})


class UnrecognisedError(Exception):
    """A component differs from those that have an equivalent here, so spaCy must run it."""


def expect(condition: object) -> None:
    if not condition:
        raise UnrecognisedError


def read_attributes(docs: Sequence[Doc], names: Sequence[str]) -> Bits:
    """A row for each token and a column for each attribute."""
    numbers = [IDS[name] for name in names]
    arrays = [doc.to_array(numbers) for doc in docs]
    return np.concatenate(arrays).view(np.uint64).reshape(-1, len(names))


def row_hashes(rows: Bits) -> Bits:
    """A 64-bit hash that stands for each row, as spaCy's do for strings."""
    return reduce(lambda hashes, column: scramble(hashes ^ column), rows.T, np.zeros(len(rows), np.uint64))


def distinct_rows(rows: Bits) -> tuple[Bits, Ints]:
    """The distinct rows, and each row's place among them."""
    _, first, inverse = np.unique(row_hashes(rows), return_index=True, return_inverse=True)
    return rows[first], inverse


class DocBatch:
    """Docs that share a vocabulary, with the annotations that have not yet been written to them."""

    def __init__(self, docs: Sequence[Doc]) -> None:
        self.docs = list(docs)
        self.counts = np.array([len(doc) for doc in docs])
        self.starts = offsets(self.counts)
        self._pending: dict[str, Bits] = {}
        self._read: dict[str, Bits] = {}  # those that only `write` changes, since reading Docs is slow

    def read(self, *names: str) -> Bits:
        """A row for each token and a column for each attribute."""
        known = self._read | self._pending
        if missing := [name for name in names if name not in known]:
            known.update(zip(missing, read_attributes(self.docs, missing).T, strict=True))
            self._read.update((name, known[name]) for name in (LEXICAL | DEFERRED).intersection(missing))
        return np.array([known[name] for name in names]).T

    def write(self, overwrite: bool = True, **columns: Bits) -> None:
        """Set attributes of every token, or without `overwrite`, of those that lack them."""
        for name, values in columns.items():
            present = 0 if overwrite else self.read(name)[:, 0]
            self._pending[name] = np.where(present, present, values)
        if urgent := [name for name in columns if name not in DEFERRED]:
            self._store(urgent)

    def _store(self, names: list[str]) -> None:
        values = np.column_stack([self._pending.pop(name) for name in names])
        for doc, part in zip(self.docs, self.split(values), strict=True):
            doc.from_array(names, part)  # type: ignore[arg-type]

    def split(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        """Each Doc's part of an array that has a row for each token."""
        return np.split(rows, self.starts[1:-1])

    def flush(self) -> list[Doc]:
        """The Docs, with all their annotations, for spaCy to change."""
        self._read.clear()
        if self._pending:
            self._store(list(self._pending))
        return self.docs


# What a component does to a batch.
Step = Callable[[DocBatch], None]
