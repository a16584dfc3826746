"""Rule text to syntax trees. Lark's trees and exceptions go no further than this package."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

from lark import Lark, Token, UnexpectedInput
from lark.utils import TextSlice

from ruledsl import limits
from ruledsl.files import cache_folder
from ruledsl.language import ast
from ruledsl.language.builder import Builder
from ruledsl.language.source import Diagnostic, RuleError, Source, Span
from ruledsl.language.syntax_errors import describe

# Where parsing resumes after an error.
STATEMENT = re.compile(r'^[ \t]*(?:(?:rule|let)[ \t]+\$?\w|use[ \t]*"|labels[ \t]*\{)', re.MULTILINE)


@cache
def _lark() -> Lark:
    tables: str | bool = False
    with suppress(OSError):  # A read-only home only makes start-up slower.
        cache_folder().mkdir(parents=True, exist_ok=True)
        tables = str(cache_folder() / "grammar.tables")
    grammar = files("ruledsl.grammar").joinpath("rules.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", start=["file", "search"], propagate_positions=True, cache=tables)


def _parse(builder: Builder, span: Span, start: str, tokens: list[Token]) -> Any:
    """Parse part of a source, adding its tokens to `tokens`. Raises RuleError at the first mistake."""
    parser = _lark().parse_interactive(TextSlice(span.source.text, span.start, span.end), start)
    first, depth = len(tokens), 0
    try:
        for token in parser.iter_parse():
            tokens.append(token)
            depth += (token.type == "LPAR") - (token.type == "RPAR")
            if depth > limits.NESTING:
                message = f"brackets nest more than {limits.NESTING} deep"
                raise RuleError(
                    [Diagnostic("too-complex", message, _span(span.source, token), "split the rule")]
                )
        return builder.build(parser.feed_eof(tokens[-1] if tokens else None))
    except UnexpectedInput as error:
        raise RuleError([describe(error, span, tokens[first:])]) from None


def _span(source: Source, token: Token) -> Span:
    return Span(source, token.start_pos or 0, token.end_pos or 0)


def _comments(source: Source, tokens: list[Token]) -> tuple[Span, ...]:
    """The comments, which are whatever starts with `#` between two tokens."""
    ends = [0, *(token.end_pos or 0 for token in tokens)]
    starts = [*(token.start_pos or 0 for token in tokens), len(source.text)]
    comment = re.compile(r"#[^\n]*")
    return tuple(
        Span(source, *found.span())
        for end, start in zip(ends, starts, strict=True)
        if start - end
        for found in comment.finditer(source.text, end, start)
    )


def parse_file(source: Source) -> tuple[ast.File, list[Diagnostic]]:
    """Parse a rule file. A statement with a syntax error is reported and left out."""
    tokens: list[Token] = []
    with suppress(RuleError):
        builder = Builder(source)
        statements = _parse(builder, Span(source, 0, len(source.text)), "file", tokens)
        return ast.File(source, statements, _comments(source, tokens)), builder.diagnostics

    builder, statements, broken, tokens = Builder(source), [], set(), []
    cuts = sorted({0, len(source.text), *(found.start() for found in STATEMENT.finditer(source.text))})
    for start, end in pairwise(cuts):
        try:
            statements += _parse(builder, Span(source, start, end), "file", tokens)
        except RuleError as error:
            builder.diagnostics += error.diagnostics
            broken.update(re.findall(r"\b(?:rule|let)\s+(\$?\w[\w-]*)", source.text[start:end]))
            if len(builder.diagnostics) >= limits.SYNTAX_ERRORS:
                break
    file = ast.File(source, tuple(statements), _comments(source, tokens), frozenset(broken))
    return file, builder.diagnostics


def parse_premise(source: Source) -> ast.Premise:
    """Parse a premise alone, as `search` takes it."""
    builder = Builder(source)
    premise: ast.Premise = _parse(builder, Span(source, 0, len(source.text)), "search", [])[0]
    if builder.diagnostics:
        raise RuleError(builder.diagnostics)
    return premise


def tokenize(source: Source) -> list[tuple[str, Span]]:
    """The tokens of a well-formed file, each with the name of its terminal in the grammar."""
    tokens: list[Token] = []
    _parse(Builder(source), Span(source, 0, len(source.text)), "file", tokens)
    return [(token.type, _span(source, token)) for token in tokens]
