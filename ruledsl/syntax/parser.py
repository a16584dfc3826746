"""Rule text to syntax trees. Lark's trees and exceptions go no further than this package."""

from __future__ import annotations

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from lark import Token, UnexpectedInput, UnexpectedToken
from lark.lexer import PatternStr

from ruledsl import limits
from ruledsl.syntax import ast, recovery
from ruledsl.syntax.builder import Builder
from ruledsl.syntax.grammar import lark_parser
from ruledsl.syntax.keywords import keywords
from ruledsl.syntax.source import Diagnostic, RuleError, Source, Span
from ruledsl.syntax.syntax_errors import describe

# Where no name could stand, the lexer takes a keyword from the start of a longer word, as in `rules:`.
WHOLE_WORDS = {word.upper() for word in keywords()} | {"NEXT", "DEP"}
WORD_GOES_ON = re.compile(r"\w")
# Keywords that can follow a whole statement, test or name in some places, and that are names in the others.
FOLLOWERS = {*keywords("statement", "modifier", "relation"), "example", "or", "within"}


def _parse(builder: Builder, span: Span, start: str, tokens: list[Token]) -> Any:
    """Parse part of a source, adding its tokens to `tokens`. Raises RuleError at the first mistake."""
    parser: Any = lark_parser().parse_interactive(span.text, start)
    first, depth = len(tokens), 0
    with suppress(UnexpectedInput):
        for token in parser.lexer_thread.lex(parser.parser_state):
            token.start_pos += span.start
            token.end_pos += span.start
            if token.type in WHOLE_WORDS and WORD_GOES_ON.match(span.source.text, token.end_pos):
                break
            _feed(parser, token)
            tokens.append(token)
            depth += (token.type == "LPAR") - (token.type == "RPAR")
            if depth > limits.NESTING:
                message = f"brackets nest more than {limits.NESTING} deep"
                place = _span(span.source, token)
                raise RuleError([Diagnostic("too-complex", message, place, "split the rule")])
        else:
            return builder.build(parser.feed_eof(tokens[-1] if tokens else None))
    raise RuleError([describe(span, tokens[first:], _accepted(parser))])


def _accepted(parser: Any) -> frozenset[str]:
    return frozenset(_spelled(name) for name in parser.accepts())


def expected_after(text: str) -> frozenset[str] | None:
    """The terminals that can follow the start of a file, or None if that has a mistake."""
    parser: Any = lark_parser().parse_interactive(text, "file")
    with suppress(UnexpectedInput):
        for token in parser.lexer_thread.lex(parser.parser_state):
            _feed(parser, token)
        return _accepted(parser)
    return None


def _feed(parser: Any, token: Token) -> None:
    """LALR tables offer a keyword in some places where only a name fits, as in `v >dobj use`."""
    try:
        parser.feed_token(token)
    except UnexpectedToken as error:
        if token not in FOLLOWERS or "WORD" not in error.expected:
            raise
        token.type = "WORD"
        parser.feed_token(token)


def _spelled(terminal: str) -> str:
    """A terminal's text where that is fixed, and else its name."""
    pattern = None if terminal == "$END" else lark_parser().get_terminal(terminal).pattern
    return pattern.value if isinstance(pattern, PatternStr) else terminal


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


@contextmanager
def collector_paused() -> Iterator[None]:
    """Scanning the growing trees for cycles would double the time for a large file."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@collector_paused()
def parse_file(source: Source) -> tuple[ast.File, list[Diagnostic]]:
    """Parse a rule file. A statement with a syntax error is reported and left out."""
    tokens: list[Token] = []
    with suppress(RuleError):
        builder = Builder(source)
        statements = _parse(builder, Span(source, 0, len(source.text)), "file", tokens)
        return ast.File(source, statements, _comments(source, tokens)), builder.diagnostics

    if wrong_file := recovery.not_rules(source):
        return ast.File(source, (), ()), [wrong_file]
    builder, statements, tokens = Builder(source), [], []
    broken: set[str] = set()
    failures = 0
    for part in recovery.statements(source):
        try:
            statements += _parse(builder, part, "file", tokens)
        except RuleError as error:
            broken.update(recovery.would_define(part))
            failures += 1
            if failures > limits.SYNTAX_ERRORS:
                message = f"more than {limits.SYNTAX_ERRORS} syntax errors; the rest of the file is not read"
                place = error.diagnostics[0].span
                builder.diagnostics.append(Diagnostic("too-many-errors", message, place, "mend these first"))
                break
            builder.diagnostics += error.diagnostics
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
