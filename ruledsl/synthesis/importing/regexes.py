"""Python's regexes, which spaCy searches with, as ours, which match a whole value; and edit distances."""

from __future__ import annotations

import re
import unicodedata
import warnings
from functools import cache

from ruledsl import limits
from ruledsl.syntax import ast
from ruledsl.synthesis.importing.naming import Refusal, shown
from ruledsl.synthesis.trees import BUILT

_ESCAPE = r"\\(?:N\{[^}]*\}|x..|u.{4}|U.{8}|0[0-7]{0,2}|[0-7]{3}|.)"
_REPEAT = r"(?:[*+?]|\{(?:[0-9]+|[0-9]*,[0-9]*)\})"
_PIECE = re.compile(
    rf"{_ESCAPE}|\[\^?+\]?+(?:\\.|[^]\\])*\]|\(\?(?:#[^)]*\)|P<\w+>|<?[=!]|P=|[>(]|[a-zA-Z-]*[:)])"
    rf"|{_REPEAT}[?+]?|.",
    re.DOTALL,
)
_MEMBER = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_REFUSED = {
    r"\(\?<?[=!]": "look-around",
    r"\\[1-9]|\(\?P=": "a back-reference",
    r"\(\?\(": "a conditional group",
    r"\(\?>": "an atomic group",
    rf"{_REPEAT}\+": "a possessive repeat",
    r"\(\?[a-z]*a[a-z-]*[:)]": "the flag `a`",
    r"\(\?[a-z]*x[a-z-]*[:)]": "the flag `x`",
}
# Rust's `\w` has combining marks and lacks "²".
_CLASSES = {r"\w": r"[\pL\pN_]", r"\W": r"[^\pL\pN_]"}


def escape(text: str, signs: str = r"\.+*?()|[]{}^$/") -> str:
    return "".join(
        f"\\{sign}" if sign in signs else sign if sign.isprintable() else f"\\x{{{ord(sign):X}}}"
        for sign in text
    )


def searching(pattern: str) -> ast.Regex:
    """A regex for the values in which Python finds `pattern`.

    >>> print(searching("^[Cc]aus").pattern, searching("(?i)ed$|^and/or$").pattern)
    [Cc]aus.* (?i).*ed|and\\/or
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            flags = re.compile(pattern).flags
    except (re.error, RecursionError, OverflowError) as error:
        raise Refusal(f"the regex {shown(pattern)} is invalid: {error}") from None
    branches: list[list[str]] = [[]]
    depth = 0
    for piece in _PIECE.findall(pattern):
        for form, name in _REFUSED.items():
            if re.fullmatch(form, piece):
                raise Refusal(f"the regex {shown(pattern)} has {name}, which ruledsl's regexes lack")
        if piece.startswith("(?") and piece.endswith(")"):
            continue  # A comment, or flags for the whole regex.
        depth += piece.startswith("(") - (piece == ")")
        if piece == "|" and not depth:
            branches.append([])
        else:
            branches[-1].append(_piece(piece))
    return ast.Regex(BUILT, ("(?i)" if flags & re.IGNORECASE else "") + "|".join(map(_whole, branches)))


def _whole(pieces: list[str]) -> str:
    start, end = pieces[:1] in (["^"], [r"\A"]), pieces[-1:] in (["$"], [r"\z"])
    inner = "".join(pieces[start : len(pieces) - end])
    if not inner:
        return "^$" if start and end else ".*"
    return ".*" * (not start) + inner + ".*" * (not end)


def _piece(piece: str) -> str:
    if piece.startswith("["):
        opening = "[^" if piece.startswith("[^") else "["
        members = _MEMBER.findall(piece[len(opening) : -1])
        return opening + "".join("-".join(_member(end) for end in ends if end) for ends in members) + "]"
    if piece.startswith("(?P<"):
        return "("
    if piece.startswith("{,"):
        return "{0" + piece[1:]
    if piece == r"\Z":
        return r"\z"
    if piece in (r"\A", r"\b", r"\B", *".^$|()") or piece.startswith("(") or re.match(_REPEAT, piece):
        return piece
    return _class(piece) or escape(_character(piece))


def _member(member: str) -> str:
    return r"\pL\pN_" if member == r"\w" else _class(member) or escape(_character(member), r"\[]^-&~/")


def _class(piece: str) -> str | None:
    return piece if piece in (r"\d", r"\D", r"\s", r"\S") else _CLASSES.get(piece)


def _character(piece: str) -> str:
    if piece.startswith(r"\N"):
        return unicodedata.lookup(piece[3:-1])
    if len(piece) > 1 and piece[1] in "abfnrtvxuU01234567":
        return piece.encode().decode("unicode_escape")
    return piece[-1]


def within_edits(text: str, edits: int) -> ast.Regex:
    """A regex for the values within a Levenshtein distance of `text`."""

    # Halving the text keeps the regex far smaller than a list of every way to spend the edits.
    @cache
    def near(start: int, end: int, most: int) -> str:
        if not most:
            return escape(text[start:end])
        if end - start == 1:
            # The place after the text stands for what is added at the end.
            return (".?" if most == 1 else f".{{0,{most}}}") + (
                f"{escape(text[start])}?" if text[start:] else ""
            )
        middle = (start + end) // 2
        ways = "|".join(near(start, middle, n) + near(middle, end, most - n) for n in range(most + 1))
        if len(ways) > limits.FUZZY_CHARACTERS:
            raise Refusal(f"{edits} edits of {shown(text)} are too many to spell out; try FUZZY2 or FUZZY3")
        return f"({ways})"

    return ast.Regex(BUILT, near(0, len(text) + 1, edits) or "^$")
