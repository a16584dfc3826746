"""Diagnostics for a terminal, and for GitHub."""

from __future__ import annotations

from ruledsl.render.text.styles import BOLD, CYAN, RED, YELLOW, paint
from ruledsl.syntax.source import Diagnostic


def painted(diagnostic: Diagnostic) -> str:
    colour = RED if diagnostic.severity == "error" else YELLOW
    heading, line, carets, *hint = str(diagnostic).split("\n")
    return "\n".join(
        [paint(heading, BOLD, colour), line, paint(carets, colour), *(paint(each, CYAN) for each in hint)]
    )


def github_annotation(diagnostic: Diagnostic) -> str:
    """A workflow command of GitHub Actions, escaped so that no text can start another."""
    span = diagnostic.span
    place = {"file": span.source.name, "line": span.line, "col": span.column, "title": diagnostic.code}
    properties = ",".join(f"{key}={_escaped(str(value), ':,')}" for key, value in place.items())
    text = f"{diagnostic.message}\nhint: {diagnostic.hint}" if diagnostic.hint else diagnostic.message
    return f"::{diagnostic.severity} {properties}::{_escaped(text)}"


def _escaped(text: str, signs: str = "") -> str:
    return text.translate({ord(sign): f"%{ord(sign):02X}" for sign in "%\r\n" + signs})
