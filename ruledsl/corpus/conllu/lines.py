"""Scanning a batch of CoNLL-U for its lines: where each lies, its kind and its sentence."""

from __future__ import annotations

import codecs
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ruledsl.arrays import Ints, offsets
from ruledsl.corpus.conllu.fields import PADDING, Fields, joined
from ruledsl.corpus.streams import Block

STANDARD: tuple[str, ...] = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")


_SCAN_BYTES = 2**18  # The scan's temporary arrays then stay in the processor's cache.
_MOST_SKIPPED = 64  # bytes of `#` and white space around a comment's key


def _delimiters(buffer: NDArray[np.uint8]) -> tuple[Ints, Ints]:
    """Where the tabs and line ends are, and which of those are the line ends."""
    cuts, ends, done = [], [], 0
    for start in range(0, len(buffer), _SCAN_BYTES):
        part = buffer[start : start + _SCAN_BYTES]
        found = np.flatnonzero(part - np.uint8(9) < 2)
        ends.append(np.flatnonzero(part.take(found) == 10) + done)
        cuts.append(np.add(found, start, dtype=np.int32, casting="unsafe"))
        done += len(found)
    return np.concatenate(cuts), np.concatenate(ends)


class Lines:
    """The lines of some blocks of whole sentences, with LF line ends and all with the same columns.

    A paragraph is the lines between two blank ones: a sentence, unless it has only comments.
    A row is a line that is neither blank nor a comment.
    """

    def __init__(self, blocks: Sequence[Block], layout: tuple[str, ...]) -> None:
        self.blocks = blocks
        self.layout = layout
        # A blank line precedes and follows each block, so that every line has a delimiter before it.
        self.data = b"\n\n".join([b"", *(block.data for block in blocks), PADDING])
        buffer = np.frombuffer(self.data, np.uint8)[: -len(PADDING)]
        self.cuts, ends = _delimiters(buffer)
        # For each line: the index in `cuts` of the delimiter before it, and its number of fields.
        self.cut, self.width = ends[:-1], np.diff(ends)
        edges = self.cuts.take(ends).astype(np.intp)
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

    def comments(self, key: str) -> tuple[Ints, pl.Series]:
        """The lines that say `# key = value`, and their values."""
        buffer = np.frombuffer(self.data, np.uint8)
        lines = np.flatnonzero(self.is_comment)
        at = _skip(buffer, self.start.take(lines), b"# \t" + codecs.BOM_UTF8)
        for byte in key.lower().encode():
            same = buffer.take(at) | 32 == byte | 32  # in either letter case
            lines, at = lines[same], at[same] + 1
        at = _skip(buffer, at, b" \t")
        same = buffer.take(at) == ord("=")
        lines = lines[same]
        values = pl.Series([joined(self.data, at[same] + 1, self.end.take(lines))]).cast(pl.String)
        return lines, values.str.split("\n").explode().head(len(lines)).str.strip_chars()


def _skip(buffer: NDArray[np.uint8], at: Ints, skipped: bytes) -> Ints:
    """Move each position past these bytes."""
    table = np.zeros(256, bool)
    table[list(skipped)] = True
    for _ in range(_MOST_SKIPPED):
        more = table.take(buffer.take(at))
        if not more.any():
            break
        at = at + more
    return at
