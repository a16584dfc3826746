"""The word at a place in the text, and the part that it plays. The statement need not parse."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from pygments.token import Comment, Keyword, Name, Number, String, Whitespace

from ruledsl.compiler.checks.values import CLOSED
from ruledsl.editor import lexer
from ruledsl.syntax import recovery
from ruledsl.syntax.keywords import keywords
from ruledsl.syntax.source import Source, Span

LEXER: Any = lexer.RuledslLexer()


class Lexeme(NamedTuple):
    kind: Any
    span: Span


@dataclass(frozen=True)
class Cursor:
    """`tokens` are those of the statement around `token`, without white space and comments."""

    token: Lexeme
    tokens: list[Lexeme]

    @property
    def statement(self) -> str:
        """The word that opens the statement, after any modifier."""
        return next(
            (each.span.text for each in self.tokens if each.span.text not in keywords("modifier")), ""
        )

    @property
    def declared(self) -> Lexeme | None:
        """The name that a `rule`, `def` or `let` declares."""
        return next((each for each in self.tokens if each.kind in Name), None)

    @property
    def attribute(self) -> str | None:
        """What the word is a value of. Labels are `dep`."""
        if self.token.kind is not lexer.VALUE:
            return "dep" if self.token.kind is lexer.LABEL else None
        if self.statement == "let":
            # A list's other words show what it is a list of.
            others = {each.span.text for each in self.of_kind(lexer.VALUE) if each is not self.token}
            return next((name for name, (*_, known) in CLOSED.items() if others and others <= known), None)
        earlier = [each for each in self.of_kind(lexer.ATTRIBUTE) if each.span.start < self.token.span.start]
        return earlier[-1].span.text.partition("[")[0] if earlier else None

    def of_kind(self, kind: Any) -> list[Lexeme]:
        return [each for each in self.tokens if each.kind is kind]


def cursor_at(source: Source, offset: int) -> Cursor | None:
    """The word or string that the offset is in, or else the one that ends there."""
    statement = next((each for each in recovery.statements(source) if offset < each.end), None)
    if statement is None:
        return cursor_at(source, offset - 1) if offset else None
    tokens = [
        Lexeme(kind, Span(source, statement.start + start, statement.start + start + len(text)))
        for start, kind, text in LEXER.get_tokens_unprocessed(statement.text)
        if text and kind is not Whitespace and kind not in Comment
    ]
    for token in reversed(tokens):
        is_word = any(token.kind in family for family in (Name, String, Keyword, Number))
        if is_word and token.span.start <= offset <= token.span.end:
            return Cursor(token, tokens)
    return None
