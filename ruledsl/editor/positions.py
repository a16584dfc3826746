"""Offsets in a source, and the protocol's lines and columns.

pygls's own conversion also ends a line at a form feed or U+2028, which editors do not.
"""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass

from lsprotocol import types

from ruledsl.syntax.source import Source, Span

# For each of the protocol's encodings: Python's codec, and the bytes in one unit.
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@dataclass(frozen=True)
class Positions:
    """`encoding` is the one agreed with the editor."""

    encoding: str

    def offset(self, source: Source, position: types.Position) -> int:
        """A position past the end of its line, or of the text, means that end."""
        if position.line >= len(source.line_starts):
            return len(source.text)
        start = source.line_starts[position.line]
        line = source.text[start : start + position.character].partition("\n")[0]
        return start + bisect_left(range(len(line)), position.character, key=lambda n: self.units(line[:n]))

    def position(self, source: Source, offset: int) -> types.Position:
        place = Span(source, offset, offset)
        column = place.column - 1
        if not source.text.isascii():
            column = self.units(source.text[offset - column : offset])
        return types.Position(place.line - 1, column)

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.source, span.start), self.position(span.source, span.end))

    def units(self, text: str) -> int:
        codec, size = CODECS[self.encoding]
        return len(text.encode(codec, "surrogatepass")) // size
