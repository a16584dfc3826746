"""Hover, go to definition, and the outline of a file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import assert_never

from lsprotocol import types
from pygments.token import Keyword

from ruledsl.compiler.names import Declaration, Kind, Symbol
from ruledsl.editor import descriptions, lexer
from ruledsl.editor.cursor import Cursor
from ruledsl.editor.diagnostics import used_file
from ruledsl.editor.documents import Analysis
from ruledsl.editor.positions import Positions
from ruledsl.syntax import ast, keywords
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.schemes import SCHEME_NAMES
from ruledsl.syntax.source import Span

# The kind of name that a word is, by the part that it plays.
KINDS: dict[object, Kind] = {lexer.REF: "let", lexer.RULE: "rule", lexer.TEST: "test", lexer.SLOT: "slot"}


def hover(analysis: Analysis, cursor: Cursor) -> str | None:
    word = cursor.token.span.text
    if cursor.token.kind is lexer.ATTRIBUTE:
        return descriptions.of_attribute(word)
    if cursor.token.kind in Keyword:
        return keywords.meaning(word)
    if cursor.statement == "scheme" and word in SCHEME_NAMES:
        return f"the labels of {SCHEME_NAMES[word]}"
    if cursor.attribute == "pos":
        return descriptions.PARTS_OF_SPEECH.get(word)
    label = descriptions.of_label(word) if cursor.attribute == "dep" else None
    origins = descriptions.of_origins(
        analysis.program.names, [each for each, _ in _origins(analysis, cursor)]
    )
    return "\n\n".join(filter(None, [label, origins])) or None


def definitions(analysis: Analysis, cursor: Cursor) -> list[Span]:
    word = cursor.token.span.text
    if cursor.token.kind is lexer.NODE and word != "_":
        return [each.span for each in cursor.of_kind(lexer.NODE) if each.span.text == word][:1]
    return [span for _, span in _origins(analysis, cursor)]


def outline(analysis: Analysis, positions: Positions) -> Iterator[types.DocumentSymbol]:
    for each in analysis.program.files[-1].statements:
        if isinstance(each, Declaration):
            kind, detail = _summary(each)
            whole, name = positions.range(each.span), positions.range(each.name.span)
            yield types.DocumentSymbol(each.name.text, kind, whole, name, "private " * each.private + detail)


def _summary(statement: Declaration) -> tuple[types.SymbolKind, str]:
    match statement:
        case ast.Rule():
            priority = f", priority {statement.priority}" * bool(statement.priority)
            return types.SymbolKind.Function, type(statement.action).__name__.lower() + priority
        case ast.Definition():
            return types.SymbolKind.Method, "node test" if len(statement.parameters) == 1 else "step"
        case ast.SlotDefinition():
            return types.SymbolKind.Method, "slot"
        case ast.Let():
            return types.SymbolKind.Constant, "let"
        case _:
            assert_never(statement)


def _origins(analysis: Analysis, cursor: Cursor) -> Iterator[tuple[descriptions.Origin, Span]]:
    """What defines the word, each with the place to jump to."""
    span = cursor.token.span
    if cursor.token.kind in (lexer.FILE, lexer.PREFIX):
        for use in analysis.statements(ast.Use):
            if (
                use.span.source == span.source
                and use.span.start <= span.start < use.span.end
                and (file := used_file(analysis, use))
            ):
                yield file, Span(file.source, 0, 0)
        return
    if not (symbols := _symbols(analysis, cursor)) and cursor.token.kind is lexer.TEST:
        lines = analysis.statements(ast.Entities)
        yield from ((line, line.type.span) for line in lines if line.type.text.lower() == span.text.lower())
    for symbol in symbols:
        for each in symbol.statements:
            link = each.action if symbol.kind == "link" and isinstance(each, ast.Rule) else None
            yield each, link.label.span if isinstance(link, ast.Link) else each.name.span
    if cursor.attribute == "dep":
        yield from _corpus_label_origins(analysis, span.text)


def _symbols(analysis: Analysis, cursor: Cursor) -> tuple[Symbol, ...]:
    (kind, span), names = cursor.token, analysis.program.names
    if reference := analysis.program.references.get(span):
        return reference.symbols
    # The word declares a name, or its statement does not parse.
    if cursor.attribute == "dep":
        return names.label(ast.Word(span, span.text)).symbols
    if kind is lexer.DEFINITION:
        own = (
            each for each in names.symbols.values() if any(one.name.span == span for one in each.statements)
        )
        return next((names.lookup(each.kind, each.name, span) for each in own), ())
    return names.lookup(KINDS[kind], span.text, span) if kind in KINDS else ()


def _corpus_label_origins(analysis: Analysis, label: str) -> Iterator[tuple[descriptions.Origin, Span]]:
    """Such a label is no symbol, because it means the same in every file."""
    for rule in analysis.statements(ast.Rule):
        linked = rule.action.label if isinstance(rule.action, ast.Link) else None
        if linked and linked.text in spellings(label) and analysis.program.names.is_corpus_label(linked):
            yield rule, linked.span
    for line in analysis.statements(ast.Labels):
        yield from ((line, word.span) for word in line.labels if word.text == label)
