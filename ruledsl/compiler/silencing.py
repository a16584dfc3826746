"""Comments that silence a code: `# ruledsl: ignore[code]` and `# ruledsl: ignore-file[code]`."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ruledsl.compiler.codes import FATAL, SILENCEABLE
from ruledsl.compiler.program import Program
from ruledsl.compiler.survey import Survey
from ruledsl.syntax import ast
from ruledsl.syntax.source import Diagnostic, Span
from ruledsl.syntax.spelling import nearest

DIRECTIVE = re.compile(r"#[ \t]*ruledsl:[ \t]*(?=ignore)(?:ignore(-file)?[ \t]*\[([^][#]*)\])?")


class Directive(NamedTuple):
    """`scope` is the statement or file that it covers, or None if it stands by no statement."""

    span: Span
    codes: tuple[Span, ...]
    scope: Span | None


def _directives(file: ast.File) -> Iterator[Directive]:
    source = file.source
    if "ruledsl:" not in source.text:
        return
    starts = [statement.span.start for statement in file.statements]
    # For each comment, the first line under it that has no comment alone on it.
    below: dict[int, int] = {}
    for comment in reversed(file.comments):
        if not source.text[comment.start - comment.column + 1 : comment.start].strip():
            below[comment.line] = below.get(comment.line + 1, comment.line + 1)
    for comment in file.comments:
        for found in DIRECTIVE.finditer(source.text, comment.start, comment.end):
            words = re.compile(r"[^\s,]+").finditer(source.text, *found.span(2)) if found[2] else ()
            index = bisect_right(starts, comment.start)
            before = file.statements[index - 1].span if index else None
            after = file.statements[index].span if index < len(starts) else None
            if found[1]:
                scope: Span | None = Span(source, 0, len(source.text))
            elif before and (comment.start < before.end or comment.line not in below):
                scope = before
            else:
                scope = after if after and after.line == below.get(comment.line) else None
            yield Directive(comment, tuple(Span(source, *word.span()) for word in words), scope)


class Silences:
    """The codes that a program's comments silence, and where."""

    def __init__(self, program: Program) -> None:
        self._whole: set[tuple[str, str]] = set()
        # Statements don't overlap and come in order, so each list is sorted.
        self._scopes: dict[tuple[str, str], list[Span]] = defaultdict(list)
        for file in program.files:
            for _, codes, scope in _directives(file):
                for key in ((file.source.name, code.text) for code in codes):
                    if scope == Span(file.source, 0, len(file.source.text)):
                        self._whole.add(key)
                    elif scope:
                        self._scopes[key].append(scope)

    def covers(self, code: str, span: Span) -> bool:
        key = span.source.name, code
        scopes = self._scopes.get(key, [])
        index = bisect_right(scopes, span.start, key=lambda scope: scope.start)
        return key in self._whole or (index > 0 and span.start < scopes[index - 1].end)

    def apply(self, diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
        return (each for each in diagnostics if not self.covers(each.code, each.span))


def check_silences(survey: Survey) -> Iterator[Diagnostic]:
    for file in survey.program.files:
        for span, codes, scope in _directives(file):
            if not codes:
                yield _bad("this comment names no code", span, "write `# ruledsl: ignore[unknown-label]`")
            elif not scope and not file.broken:
                hint = "put it inside a rule or just above it, or write `ignore-file[…]`"
                yield _bad("this comment stands by no statement, so it silences nothing", span, hint)
            for code in codes:
                if code.text in FATAL:
                    yield _bad(f"`{code.text}` cannot be silenced", code, "rules cannot run with this error")
                elif code.text not in SILENCEABLE:
                    fix = nearest(code.text, SILENCEABLE)
                    hint = f"did you mean `{fix}`?" if fix else "a diagnostic shows its code in brackets"
                    yield _bad(f"unknown code `{code.text}`", code, hint, fix)


def _bad(message: str, span: Span, hint: str, fix: str | None = None) -> Diagnostic:
    return Diagnostic("bad-ignore", message, span, hint, "warning", fix)
