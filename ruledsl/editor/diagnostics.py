"""The checker's diagnostics as an editor shows them, and their quick fixes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from ruledsl.compiler.codes import SILENCEABLE
from ruledsl.compiler.loading import used_name
from ruledsl.editor.documents import Analysis, path_of
from ruledsl.editor.positions import Positions
from ruledsl.errors import RuledslError
from ruledsl.syntax import ast
from ruledsl.syntax.source import Diagnostic, Span

SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


def published(
    analysis: Analysis, positions: Positions, location: Callable[[Span], types.Location]
) -> list[types.Diagnostic]:
    """A file's own diagnostics, and one on each `use` line that brings in errors."""
    own = [_shown(each, positions) for each in _own(analysis)]
    foreign: dict[Span, list[Diagnostic]] = {}
    entrances = _entrances(analysis)
    for each in analysis.diagnostics:
        if each.severity == "error" and each.span.source.name in entrances:
            foreign.setdefault(entrances[each.span.source.name], []).append(each)
    for target, errors in foreign.items():
        first, more = errors[0], f" (and {len(errors) - 1:,} more)" * (len(errors) > 1)
        message = f"{Path(first.span.source.name).name}:{first.span.line}: {first.message}{more}"
        shown = _shown(Diagnostic(first.code, message, target), positions)
        shown.related_information = [
            types.DiagnosticRelatedInformation(location(each.span), each.message) for each in errors
        ]
        own.append(shown)
    return own


def quick_fixes(analysis: Analysis, positions: Positions, start: int, end: int) -> Iterator[types.CodeAction]:
    """The fixes for the diagnostics that touch a stretch of the text."""

    def action(title: str, mistake: Diagnostic, span: Span, text: str) -> types.CodeAction:
        edits = {analysis.document.uri: [types.TextEdit(positions.range(span), text)]}
        return types.CodeAction(
            title,
            types.CodeActionKind.QuickFix,
            [_shown(mistake, positions)],
            is_preferred=span is mistake.span,
            edit=types.WorkspaceEdit(edits),
        )

    for each in _own(analysis):
        span = each.span
        if span.end < start or end < span.start:
            continue
        if each.fix is not None:
            verb = "Change to" if span.text else "Insert"
            yield action(f"{verb} `{each.fix}`" if each.fix else "Delete it", each, span, each.fix)
        if each.severity == "warning" and each.code in SILENCEABLE:
            for around in (statement.span for statement in analysis.program.files[-1].statements):
                if around.start <= span.start < around.end and around.column == 1:
                    above = Span(span.source, around.start, around.start)
                    ending = "\r\n" if "\r\n" in analysis.document.text else "\n"
                    comment = f"# ruledsl: ignore[{each.code}]{ending}"
                    yield action(f"Silence `{each.code}` in this statement", each, above, comment)


def used_file(analysis: Analysis, use: ast.Use) -> ast.File | None:
    with suppress(RuledslError, OSError, ValueError):  # The line names no file, and has its diagnostic.
        return analysis.files.get(path_of(used_name(use)))
    return None


def _own(analysis: Analysis) -> Iterator[Diagnostic]:
    return (each for each in analysis.diagnostics if each.span.source.name == analysis.document.name)


def _entrances(analysis: Analysis) -> dict[str, Span]:
    """For each used file's name, the first of this file's `use` lines that leads to it."""
    main = analysis.program.files[-1]
    entrances: dict[str, Span] = {}

    def follow(file: ast.File, entrance: Span | None) -> None:
        for use in (each for each in file.statements if isinstance(each, ast.Use)):
            used = used_file(analysis, use)
            if used and used is not main and used.source.name not in entrances:
                entrances[used.source.name] = entrance or use.target.span
                follow(used, entrances[used.source.name])

    follow(main, None)
    return entrances


def _shown(diagnostic: Diagnostic, positions: Positions) -> types.Diagnostic:
    return types.Diagnostic(
        positions.range(diagnostic.span),
        f"{diagnostic.message}\nhint: {diagnostic.hint}" if diagnostic.hint else diagnostic.message,
        SEVERITIES[diagnostic.severity],
        diagnostic.code,
        source="ruledsl",
        tags=[types.DiagnosticTag.Unnecessary] if diagnostic.code.startswith("unused-") else None,
    )
