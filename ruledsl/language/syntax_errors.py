"""Syntax errors in the author's terms."""

from __future__ import annotations

import re

from lark import Token, UnexpectedInput

from ruledsl.language.source import Diagnostic, Span


def describe(error: UnexpectedInput, part: Span, tokens: list[Token]) -> Diagnostic:
    """Explain why `part` of a source failed to parse, given the tokens read from it so far."""
    start = error.pos_in_stream or part.start
    found = re.compile(r"\w+|\S").search(part.source.text, start, part.end)
    span = Span(part.source, *found.span()) if found else part
    return Diagnostic("syntax", f"unexpected `{span.text}`", span)
