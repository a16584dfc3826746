"""A rule's text, with that of the names which it uses."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from itertools import takewhile

from ruledsl.compiler import ir
from ruledsl.compiler.loading import STD
from ruledsl.compiler.names import Symbol
from ruledsl.compiler.program import Program
from ruledsl.syntax.source import Span


class RuleSources:
    """Quotes the rules of one program."""

    def __init__(self, program: Program) -> None:
        self._references = sorted(program.references.values(), key=lambda each: _place(each.span))
        self._places = [_place(each.span) for each in self._references]

    def of(self, rule: ir.Rule) -> str:
        """The rule as it was written, under the statements that it needs and its own comment."""
        span = rule.span
        above = span.source.text[: span.start].split("\n")[-2::-1] if span.column == 1 else []
        comment = list(takewhile(lambda line: line.startswith("#"), above))
        return "\n".join([*(each.text for each in self._needed(span)), *reversed(comment), span.text])

    def _needed(self, rule: Span) -> Iterator[Span]:
        """Each statement once, after those that it uses. Chains of them can be too long for recursion."""
        seen: set[Symbol] = set()
        stack = [([rule], self._used([rule]))]
        while stack:
            symbol = next((each for each in stack[-1][1] if each not in seen), None)
            if symbol:
                seen.add(symbol)
                spans = [statement.span for statement in symbol.statements]
                stack.append((spans, self._used(spans)))
            else:
                spans, _ = stack.pop()
                yield from spans if stack else ()

    def _used(self, statements: list[Span]) -> Iterator[Symbol]:
        """The `let`s that these statements name, and the user's own definitions and named slots."""
        for span in statements:
            first, end = (bisect_left(self._places, (span.source.name, at)) for at in (span.start, span.end))
            for symbol in (symbol for each in self._references[first:end] for symbol in each.symbols):
                defined = symbol.kind in ("test", "step", "slot")
                if symbol.kind == "let" or (defined and not symbol.file.startswith(STD)):
                    yield symbol


def _place(span: Span) -> tuple[str, int]:
    return span.source.name, span.start
