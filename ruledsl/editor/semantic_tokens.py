"""Semantic tokens, which highlight rules in an editor that reads no TextMate grammar."""

from __future__ import annotations

from functools import cache
from typing import Any

from lsprotocol import types
from pygments.token import Comment, Keyword, Number, Operator, String

from ruledsl.editor import lexer
from ruledsl.editor.cursor import LEXER
from ruledsl.editor.positions import Positions
from ruledsl.syntax.source import Source

# The first family that a token belongs to counts.
KINDS = {
    lexer.RULE: "function",
    lexer.DEFINITION: "method",
    lexer.PREFIX: "namespace",
    lexer.NODE: "variable",
    lexer.REF: "macro",
    lexer.LABEL: "type",
    lexer.ATTRIBUTE: "property",
    lexer.VALUE: "enumMember",
    String.Regex: "regexp",
    String: "string",
    Keyword: "keyword",
    Comment: "comment",
    Number: "number",
    Operator: "operator",
}
LEGEND = types.SemanticTokensLegend(list(KINDS.values()), [])


def encoded_tokens(source: Source, positions: Positions) -> types.SemanticTokens:
    """Five numbers for each token, whose place is given from the start of the one before."""
    data: list[int] = []
    last = 0
    for start, kind, text in LEXER.get_tokens_unprocessed(source.text):
        number = _number(kind)
        if number is not None and text:
            between = source.text[last:start]
            across = positions.units(between.rpartition("\n")[2])
            data += between.count("\n"), across, positions.units(text), number, 0
            last = start
    return types.SemanticTokens(data)


@cache
def _number(kind: Any) -> int | None:
    return next((number for number, family in enumerate(KINDS) if kind in family), None)
