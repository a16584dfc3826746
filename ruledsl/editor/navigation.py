"""Hover, go to definition, and the outline of a file."""

from __future__ import annotations

from collections.abc import Iterator

from lsprotocol import types
from pygments.token import Keyword

from ruledsl.editor import lexer, meanings
from ruledsl.editor.cursor import Cursor
from ruledsl.editor.documents import Analysis
from ruledsl.editor.positions import Positions
from ruledsl.editor.problems import used_file
from ruledsl.syntax import ast
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.schemes import SCHEME_NAMES
from ruledsl.syntax.source import Span

Origin = ast.Let | ast.Rule | ast.File | ast.Labels
SHOWN_ORIGINS = 3


def hover(analysis: Analysis, cursor: Cursor) -> str | None:
    word = cursor.token.span.text
    if cursor.token.kind is lexer.ATTRIBUTE:
        return meanings.of_attribute(word)
    if cursor.token.kind in Keyword:
        return meanings.KEYWORDS.get(word)
    if cursor.statement == "scheme" and word in SCHEME_NAMES:
        return f"the labels of {SCHEME_NAMES[word]}"
    if cursor.attribute == "pos":
        return meanings.PARTS_OF_SPEECH.get(word)
    parts = [meanings.of_label(word)] if cursor.attribute == "dep" else []
    origins = [origin for origin, _ in _origins(analysis, cursor)]
    for origin in origins[:SHOWN_ORIGINS]:
        if isinstance(origin, ast.Let):
            parts.append(meanings.of_let(analysis, origin))
        elif isinstance(origin, ast.Rule):
            parts.append("Linked by:\n\n" * (cursor.attribute == "dep") + meanings.of_rule(origin))
        elif isinstance(origin, ast.File):
            parts.append(meanings.of_file(origin))
        else:
            parts.append(meanings.code(meanings.comment_above(origin.span) + origin.span.text))
    if len(origins) > SHOWN_ORIGINS:
        parts.append(f"And {len(origins) - SHOWN_ORIGINS:,} more.")
    return "\n\n".join(filter(None, parts)) or None


def definitions(analysis: Analysis, cursor: Cursor) -> list[Span]:
    word = cursor.token.span.text
    if cursor.token.kind is lexer.NODE and word != "_":
        return [each.span for each in cursor.of_kind(lexer.NODE) if each.span.text == word][:1]
    return [span for _, span in _origins(analysis, cursor)]


def outline(analysis: Analysis, positions: Positions) -> Iterator[types.DocumentSymbol]:
    for each in analysis.program.files[-1].statements:
        if isinstance(each, ast.Rule):
            kind = types.SymbolKind.Function
            detail = type(each.action).__name__.lower() + f", priority {each.priority}" * bool(each.priority)
        elif isinstance(each, ast.Let):
            kind, detail = types.SymbolKind.Constant, "let"
        else:
            continue
        whole, name = positions.range(each.span), positions.range(each.name.span)
        yield types.DocumentSymbol(each.name.text, kind, whole, name, detail)


def _origins(analysis: Analysis, cursor: Cursor) -> Iterator[tuple[Origin, Span]]:
    """What defines the word, each with the place to jump to."""
    kind, span = cursor.token
    if kind is lexer.REF:
        yield from (
            (let, let.name.span) for let in analysis.statements(ast.Let) if let.name.text == span.text
        )
    elif kind is lexer.RULE:
        rules = analysis.statements(ast.Rule)
        yield from ((rule, rule.name.span) for rule in rules if rule.name.text == span.text)
    elif kind is lexer.FILE:
        for use in analysis.statements(ast.Use):
            if use.target.span == span and (file := used_file(analysis, use)):
                yield file, Span(file.source, 0, 0)
    elif cursor.attribute == "dep":
        for rule in analysis.statements(ast.Rule):
            if isinstance(rule.action, ast.Link) and rule.action.label.text in spellings(span.text):
                yield rule, rule.action.label.span
        for line in analysis.statements(ast.Labels):
            yield from ((line, word.span) for word in line.labels if word.text == span.text)
