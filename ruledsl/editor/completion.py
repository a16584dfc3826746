"""What can be typed at a place: the grammar gives the keywords, and the lexer the kind of word."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lsprotocol.types import CompletionItemKind as Kind

from ruledsl.compiler.checks.values import CLOSED, LABELS, linked_labels
from ruledsl.compiler.loading import bundled
from ruledsl.editor import lexer, meanings
from ruledsl.editor.cursor import Cursor, cursor_at
from ruledsl.editor.documents import Analysis
from ruledsl.syntax import ast, schemes
from ruledsl.syntax.builder import written
from ruledsl.syntax.parser import expected_after
from ruledsl.syntax.source import Source, Span

# Put at the cursor so that there is a word to look at, and no keyword.
PROBE = "ǂ"


class Offer(NamedTuple):
    text: str
    kind: Kind
    detail: str | None = None
    documentation: str | None = None


def completions(analysis: Analysis, offset: int) -> tuple[Span, list[Offer]]:
    """The part of a word that has been typed, and what may take its place."""
    source = analysis.document.source
    probed = Source(source.name, source.text[:offset] + PROBE + source.text[offset:])
    cursor = cursor_at(probed, offset)
    if cursor is None:
        return Span(source, offset, offset), []
    if cursor.token.kind is lexer.FILE:
        typed = Span(source, cursor.token.span.start + 1, offset)
        return typed, list(_files(analysis, typed.text))
    typed = Span(source, cursor.token.span.start, offset)
    if typed.text.startswith(('"', "/")):
        return typed, []
    expected = expected_after(probed.text[cursor.tokens[0].span.start : typed.start])
    offers = [*_words(analysis, cursor, expected)]
    if not typed.text.startswith(("$", "@")):
        offers += (
            Offer(word, Kind.Keyword, meanings.KEYWORDS.get(word))
            for word in sorted(expected or ())
            if word.islower()
        )
    return typed, list({offer.text: offer for offer in offers}.values())


def _words(analysis: Analysis, cursor: Cursor, expected: frozenset[str] | None) -> Iterator[Offer]:
    kind = cursor.token.kind
    if expected is not None and not expected & {"WORD", "NAME"}:
        return
    if cursor.statement in ("scheme", "language") and kind is lexer.VALUE:
        for name, scheme in schemes.SCHEME_NAMES.items() if cursor.statement == "scheme" else ():
            yield Offer(name, Kind.EnumMember, scheme)
    elif kind is lexer.NODE:
        names = (each.span.text for each in cursor.of_kind(lexer.NODE) if each is not cursor.token)
        yield from (Offer(name, Kind.Variable, "node") for name in names if name != "_")
    elif kind is lexer.RULE and cursor.tokens.index(cursor.token) > 1:
        named = {each.span.text for each in cursor.of_kind(lexer.RULE)}
        for rule in analysis.statements(ast.Rule):
            if rule.name.text not in named:
                yield Offer(rule.name.text, Kind.Function, _file_name(rule), meanings.of_rule(rule))
    elif kind is lexer.ATTRIBUTE:
        for name in (*ast.ATTRIBUTES, *schemes.FEATURES):
            yield Offer(name, Kind.Property, meanings.of_attribute(name))
    elif kind in (lexer.LABEL, lexer.VALUE, lexer.REF):
        yield from _values(analysis, cursor.attribute)
        if kind is lexer.LABEL:
            yield Offer(ast.NEXT, Kind.EnumMember, meanings.of_label(ast.NEXT))
        if expected is None or "REF" in expected:
            own = cursor.tokens[1].span.text if cursor.statement == "let" else None
            for let in analysis.statements(ast.Let):
                if let.name.text != own:
                    yield Offer(let.name.text, Kind.Constant, _file_name(let), meanings.code(let.span.text))


def _values(analysis: Analysis, attribute: str | None) -> Iterator[Offer]:
    if attribute == "dep":
        for label in sorted(LABELS | schemes.UD_SUBTYPES):
            yield Offer(label, Kind.EnumMember, re.sub(r"[*`]", "", schemes.meaning(label) or ""))
        for label in sorted(linked_labels(analysis.program) - LABELS):
            yield Offer(written(label), Kind.EnumMember, "made by a link rule")
    else:
        known = {"ent": schemes.ENTITIES, "pos": schemes.POS, "tag": CLOSED["tag"][2], **schemes.FEATURES}
        if attribute not in known:
            return
        for value in sorted(known[attribute]):
            detail = meanings.PARTS_OF_SPEECH.get(value) if attribute == "pos" else None
            yield Offer(written(value), Kind.EnumMember, detail)
    for label in sorted(analysis.program.declared_labels):
        yield Offer(written(label), Kind.EnumMember, "declared in `labels`")


def _files(analysis: Analysis, typed: str) -> Iterator[Offer]:
    """The bundled sets, and the rule files and folders in the folder that has been typed."""
    yield from (Offer(name, Kind.Module, "bundled") for name in bundled())
    folder = typed[: typed.rfind("/") + 1]
    with suppress(OSError, ValueError), os.scandir(Path(analysis.document.name).parent / folder) as entries:
        for entry in entries:
            if entry.is_dir() and not entry.name.startswith("."):
                yield Offer(f"{folder}{entry.name}/", Kind.Folder)
            elif entry.name.endswith(".rules") and Path(entry).resolve() != analysis.document.path:
                yield Offer(folder + entry.name, Kind.File)


def _file_name(statement: ast.Statement) -> str:
    return Path(statement.span.source.name).name
