"""Scanning a batch of CoNLL-U for its lines: where each lies, its kind and its sentence."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ruledsl.arrays import Ints, offsets
from ruledsl.corpus.conllu.fields import PADDING, Fields, joined
from ruledsl.corpus.streams import Block
from ruledsl.lazy import lazy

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
        # Rare: lines that start with white space.
        for line in np.flatnonzero((first <= 32) & ~blank | (first > 127)).tolist():
            text = self.text(line).strip()
            blank[line], self.is_comment[line] = not text, text.startswith("#")
        self.rows = np.flatnonzero(~(blank | self.is_comment))
        self.comment_lines = np.flatnonzero(self.is_comment)
        self.paragraph = blank.cumsum(dtype=np.int32)
        # Each block's first line.
        self.firsts = self.start.searchsorted(offsets(np.array([len(b.data) + 2 for b in blocks]))[:-1] + 2)

    def text(self, line: int) -> str:
        return self.data[self.start[line] : self.end[line]].decode()

    def block(self, lines: Ints) -> Ints:
        return self.firsts.searchsorted(lines, "right") - 1

    def line_numbers(self, lines: Ints) -> Ints:
        """Where these lines are in their files."""
        shift = np.array([block.line for block in self.blocks]) - self.firsts
        numbers: Ints = lines + shift.take(self.block(lines))
        return numbers

    def fields(self, lines: Ints) -> Fields:
        return Fields(self.data, self.cuts, self.cut.take(lines), self.layout)

    def owner(self, lines: Ints) -> Ints:
        """The first paragraph that has rows, from each line's own on; -1 if its file has no more."""
        if not len(self.rows):
            return np.full(len(lines), -1)
        own, after = self.paragraph.take(lines), self.rows.searchsorted(lines)
        before, following = self.rows.take(after - 1, mode="clip"), self.rows.take(after, mode="clip")
        file = np.cumsum([block.line == 1 for block in self.blocks])
        follows = (following >= lines) & (file.take(self.block(following)) == file.take(self.block(lines)))
        further = np.where(follows, self.paragraph.take(following), -1)
        return np.where(self.paragraph.take(before) == own, own, further)

    @lazy
    def _keys(self) -> Ints:
        """Where each comment's key starts."""
        return _skip(np.frombuffer(self.data, np.uint8), self.start.take(self.comment_lines), b"# \t")

    def _starting(self, key: str) -> tuple[Ints, Ints]:
        """The comments that start with a key in either letter case, and where they go on after any spaces."""
        buffer, lines, at = np.frombuffer(self.data, np.uint8), self.comment_lines, self._keys
        for byte in key.lower().encode():
            same = buffer.take(at) | 32 == byte | 32
            lines, at = lines[same], at[same] + 1
        return lines, _skip(buffer, at, b" \t")

    def rest(self, lines: Ints, at: Ints) -> pl.Series:
        """What these lines say from these positions on."""
        values = pl.Series([joined(self.data, at, self.end.take(lines))]).cast(pl.String)
        return values.str.split("\n").explode().head(len(lines)).str.strip_chars()

    def comments(self, key: str) -> tuple[Ints, pl.Series]:
        """The lines that say `# key = value`, and their values."""
        lines, at = self._starting(key)
        same = np.frombuffer(self.data, np.uint8).take(at) == ord("=")
        return lines[same], self.rest(lines[same], at[same] + 1)

    def marks(self, key: str) -> tuple[Ints, Ints]:
        """The lines that say `# key` or `# key id = value`, and where their values start."""
        buffer, (lines, at) = np.frombuffer(self.data, np.uint8), self._starting(key)
        at = _skip(buffer, at, b"_")
        named = (buffer.take(at) | 32 == ord("i")) & (buffer.take(at + 1) | 32 == ord("d"))
        at = _skip(buffer, at + 2 * named, b" \t")
        ends = (buffer.take(at) == ord("=")) | (buffer.take(at) == 10)
        return lines[ends], at[ends] + 1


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
