"""Rule text, places in it, and what is reported about those places."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ruledsl.errors import RuledslError


@dataclass(frozen=True)
class Source:
    """`name` is a path, `std:NAME`, or a description in angle brackets."""

    name: str
    text: str = field(repr=False)

    def __hash__(self) -> int:
        return hash(self.name)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]


@dataclass(frozen=True)
class Span:
    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return bisect_right(self.source.line_starts, self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.line_starts[self.line - 1] + 1

    def holds(self, other: Span) -> bool:
        return self.source is other.source and self.start <= other.start and other.end <= self.end

    def tail(self, pattern: str) -> Span:
        """The end of this span that fits a regex, for a part that has no node of its own."""
        found = re.compile(rf"(?:{pattern})\Z").search(
            self.source.text, max(self.start, self.end - 100), self.end
        )
        return Span(self.source, *found.span()) if found else self


@dataclass(frozen=True)
class Diagnostic:
    """An author's mistake. `fix`, where there is one, is the text to put in place of the span."""

    code: str
    message: str
    span: Span
    hint: str | None = None
    severity: Literal["error", "warning"] = "error"
    fix: str | None = None

    def to_json(self) -> dict[str, object]:
        return {
            "code": self.code,
            "severity": self.severity,
            "message": self.message,
            "file": self.span.source.name,
            "line": self.span.line,
            "column": self.span.column,
            "hint": self.hint,
        }

    def __str__(self) -> str:
        span = self.span
        text = span.source.text
        # A very long line is shown as a window around the place.
        start = max(span.start - span.column + 1, span.start - 120)
        line = text[start : span.start + 120].partition("\n")[0].rstrip()
        indent = span.start - start
        carets = "^" * max(1, min(span.end - span.start, len(line) - indent))
        number = str(span.line)
        lines = [
            f"{span.source.name}:{number}:{span.column}: {self.severity}[{self.code}]: {self.message}",
            f"  {number} | {line}",
            f"  {' ' * len(number)} | {' ' * indent}{carets}",
        ]
        return "\n".join(map(_printable, [*lines, f"  hint: {self.hint}"] if self.hint else lines))


def _printable(text: str) -> str:
    """Text of the same length that cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(sign if sign.isprintable() else " " if sign.isspace() else "\ufffd" for sign in text)


class RuleError(RuledslError):
    """Rules that cannot run, with every reason."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = list(diagnostics)
        super().__init__("\n".join(map(str, self.diagnostics)))
        self.args = (self.diagnostics,)
