"""The lines of a batch of CoNLL-U: where each starts, its kind, its sentence and its fields."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from ruledsl.arrays import Ints, offsets
from ruledsl.corpus.columns import Column
from ruledsl.corpus.conllu import fields
from ruledsl.corpus.streams import Block

STANDARD = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")


class Lines:
    """Blocks of whole sentences with LF line ends, all with the same columns.

    A paragraph is the lines between two blank ones: a sentence, unless it has only comments.
    """

    def __init__(self, blocks: Sequence[Block], layout: tuple[str, ...]) -> None:
        self.blocks = blocks
        self.layout = layout
        # A blank line follows each block, and the first line end gives the first line a cut before it.
        self.data = b"\n\n".join([b"", *(block.data for block in blocks), fields.PADDING])
        buffer = np.frombuffer(self.data, np.uint8)[: -len(fields.PADDING)]
        self.cuts = np.flatnonzero(buffer <= 10)  # every tab and line end
        kinds = buffer.take(self.cuts)
        if kinds.min() < 9:
            self.cuts, kinds = self.cuts[kinds >= 9], kinds[kinds >= 9]
        ends = np.flatnonzero(kinds == 10)
        self.cut, self.width = ends[:-1], np.diff(ends)  # each line's cut before it, and number of fields
        edges = self.cuts.take(ends)
        self.start, self.end = edges[:-1] + 1, edges[1:]
        first = buffer.take(self.start)
        blank, self.is_comment = first == 10, first == ord("#")
        # Rare: lines that start with white space, or with the BOM of a file that was appended.
        for line in np.flatnonzero((first <= 32) & ~blank | (first > 127)).tolist():
            text = self.text(line).lstrip("\ufeff").strip()
            blank[line], self.is_comment[line] = not text, text.startswith("#")
        self.rows = np.flatnonzero(~(blank | self.is_comment))
        self.paragraph = blank.cumsum(dtype=np.int32)
        self._firsts = self.start.searchsorted(offsets(np.array([len(b.data) + 2 for b in blocks]))[:-1] + 2)

    def text(self, line: int) -> str:
        return self.data[self.start[line] : self.end[line]].decode()

    def block(self, lines: Ints) -> Ints:
        return self._firsts.searchsorted(lines, "right") - 1

    def line_numbers(self, lines: Ints) -> Ints:
        """Where these lines are in their files."""
        shift = np.array([block.line for block in self.blocks]) - self._firsts
        numbers: Ints = lines + shift.take(self.block(lines))
        return numbers

    def fields(self, lines: Ints) -> Fields:
        return Fields(self.data, self.cuts, self.cut.take(lines), self.layout)

    @cached_property
    def _comments(self) -> pl.DataFrame:
        edges = np.flatnonzero(np.diff(self.is_comment, prepend=False, append=False))
        text = fields.joined(self.data, self.start[edges[::2]], self.end[edges[1::2] - 1])
        lines = np.flatnonzero(self.is_comment)
        values = pl.Series([text]).str.split("\n")[0].head(len(lines))
        return pl.DataFrame({"line": lines, "value": values.str.strip_chars_start("# \t\ufeff")})

    def comments(self, key: str) -> tuple[Ints, pl.Series]:
        """The lines that say `# key = value`, and their values."""
        value = pl.col("value")
        found = (
            self._comments.filter(value.str.starts_with(key))
            .with_columns(value.str.strip_prefix(key).str.strip_chars_start())
            .filter(value.str.starts_with("="))
            .with_columns(value.str.strip_prefix("=").str.strip_chars())
        )
        return found["line"].to_numpy(), found["value"]


class Fields:
    """The fields of some rows, by column name."""

    def __init__(self, data: bytes, cuts: Ints, first: Ints, layout: tuple[str, ...]) -> None:
        self._data = data
        self._cuts = cuts
        self._first = first
        self._layout = layout

    def take(self, rows: Ints) -> Fields:
        return Fields(self._data, self._cuts, self._first.take(rows), self._layout)

    def span(self, name: str) -> tuple[Ints, Ints]:
        index = self._layout.index(name)
        return self._cuts[index:].take(self._first) + 1, self._cuts[index + 1 :].take(self._first)

    def numbers(self, name: str) -> Ints:
        return fields.numbers(self._data, *self.span(name))

    def column(self, name: str) -> Column:
        """The fields as they are written, or `_` if the file has no such column."""
        if name not in self._layout:
            return Column.of(["_"]).take(np.zeros(len(self._first), np.intp))
        return Column(lambda: fields.strings(self._data, *self.span(name)))
