"""What can be typed at a place: the grammar gives the keywords, and the lexer the kind of word."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lsprotocol.types import CompletionItemKind as Kind
from pygments.token import Keyword

from ruledsl.compiler import names
from ruledsl.compiler.checks.values import CLOSED, LABELS
from ruledsl.compiler.loading import bundled
from ruledsl.editor import descriptions, lexer
from ruledsl.editor.cursor import Cursor, cursor_at
from ruledsl.editor.documents import Analysis
from ruledsl.syntax import ast, keywords, schemes
from ruledsl.syntax.attributes import ATTRIBUTES, FROM_PLACE, OF_MENTIONS
from ruledsl.syntax.builder import written
from ruledsl.syntax.parser import expected_after
from ruledsl.syntax.source import Source, Span

# Put at the cursor so that there is a word to look at, and no keyword.
PROBE = "ǂ"
PREFIX = re.compile(r"(?:[\w-]+\.)+\Z")
ICONS = {"let": Kind.Constant, "rule": Kind.Function, "link": Kind.EnumMember}


class Completion(NamedTuple):
    text: str
    kind: Kind
    detail: str | None = None
    documentation: str | None = None


def completions(analysis: Analysis, offset: int) -> tuple[Span, list[Completion]]:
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
    # A word before a dot in a slot is a node, unless it is the prefix of a named slot.
    prefix = PREFIX.search(source.text, max(0, typed.start - 100), typed.start)
    if (
        prefix
        and cursor.token.kind is Keyword.Pseudo
        and (slots := [each for each in _declared(analysis, "slot") if each.text.startswith(prefix[0])])
    ):
        return Span(source, prefix.start(), offset), slots
    if not typed.text.startswith(("$", "@")):
        words = (word for word in keywords.keywords() if word in (expected or ()))
        offers += (Completion(word, Kind.Keyword, keywords.meaning(word)) for word in words)
    return typed, list({offer.text: offer for offer in offers}.values())


def _words(analysis: Analysis, cursor: Cursor, expected: frozenset[str] | None) -> Iterator[Completion]:
    kind = cursor.token.kind
    if expected is not None and not expected & {"WORD", "NAME"}:
        return
    if cursor.statement in ("scheme", "language") and kind is lexer.VALUE:
        for name, scheme in schemes.SCHEME_NAMES.items() if cursor.statement == "scheme" else ():
            yield Completion(name, Kind.EnumMember, scheme)
    elif kind in (lexer.NODE, lexer.SLOT):
        nodes = (each.span.text for each in cursor.of_kind(lexer.NODE) if each is not cursor.token)
        yield from (Completion(name, Kind.Variable, "node") for name in nodes if name != "_")
        if expected and "phrase" in expected:
            yield from _declared(analysis, "slot")
    elif kind is lexer.TEST:
        yield from _declared(analysis, "test")
        for each in analysis.statements(ast.Entities):
            yield Completion(each.type.text, Kind.Class, each.file.text)
    elif kind is lexer.RULE and cursor.token is not cursor.declared:
        named = {each.span.text for each in cursor.of_kind(lexer.RULE)}
        yield from (each for each in _declared(analysis, "rule") if each.text not in named)
    elif kind is lexer.ATTRIBUTE:
        for name in (*ATTRIBUTES, *FROM_PLACE, *OF_MENTIONS, *schemes.FEATURES):
            yield Completion(name, Kind.Property, descriptions.of_attribute(name))
    elif kind in (lexer.LABEL, lexer.VALUE, lexer.REF):
        yield from _values(analysis, cursor.attribute)
        if kind is lexer.LABEL:
            yield from (
                Completion(each, Kind.EnumMember, descriptions.of_label(each)) for each in (ast.NEXT, ast.DEP)
            )
        # A list may be one of labels, unless its other words show otherwise.
        if kind is lexer.LABEL or (
            kind is lexer.VALUE and cursor.statement == "let" and cursor.attribute in ("dep", None)
        ):
            yield from (*_declared(analysis, "link"), *_declared(analysis, "step"))
        if expected is None or "REF" in expected:
            own = cursor.declared.span.text if cursor.declared else None
            yield from (each for each in _declared(analysis, "let") if each.text != own)


def _declared(analysis: Analysis, kind: names.Kind) -> Iterator[Completion]:
    """The names of one kind that the file sees, each with the file and the text that declare it."""
    for name, symbols in analysis.visible(kind).items():
        statements = [each for symbol in symbols for each in symbol.statements]
        yield Completion(
            written(name) if kind == "link" and not re.fullmatch(lexer.DOTTED, name) else name,
            ICONS.get(kind, Kind.Method),
            Path(symbols[0].file).name,
            descriptions.of_origins(analysis.program.names, statements),
        )


def _values(analysis: Analysis, attribute: str | None) -> Iterator[Completion]:
    if attribute == "dep":
        for label in sorted(LABELS | schemes.UD_SUBTYPES):
            yield Completion(label, Kind.EnumMember, re.sub(r"[*`]", "", schemes.meaning(label) or ""))
    else:
        known = {"ent": schemes.ENTITIES, "pos": schemes.POS, "tag": CLOSED["tag"][2], **schemes.FEATURES}
        if attribute not in known:
            return
        for value in sorted(known[attribute]):
            detail = descriptions.PARTS_OF_SPEECH.get(value) if attribute == "pos" else None
            yield Completion(written(value), Kind.EnumMember, detail)
    for label in sorted(analysis.program.declared_labels):
        yield Completion(written(label), Kind.EnumMember, "declared in `labels`")


def _files(analysis: Analysis, typed: str) -> Iterator[Completion]:
    """The bundled sets, and the rule files and folders in the folder that has been typed."""
    yield from (Completion(name, Kind.Module, "bundled") for name in bundled())
    folder = typed[: typed.rfind("/") + 1]
    with suppress(OSError, ValueError), os.scandir(Path(analysis.document.name).parent / folder) as entries:
        for entry in entries:
            if entry.is_dir() and not entry.name.startswith("."):
                yield Completion(f"{folder}{entry.name}/", Kind.Folder)
            elif entry.name.endswith(".rules") and Path(entry).resolve() != analysis.document.path:
                yield Completion(folder + entry.name, Kind.File)
