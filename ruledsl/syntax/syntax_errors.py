"""Syntax errors in the author's terms."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable
from string import Template

from lark import Token

from ruledsl.syntax.keywords import keywords
from ruledsl.syntax.mistakes import ACTIONS, FORMS, SHAPES, SIGNS, Mistake
from ruledsl.syntax.recovery import masked
from ruledsl.syntax.source import Diagnostic, Span
from ruledsl.syntax.spelling import nearest

OPENERS = keywords("statement", "modifier")
CLOSERS = {"(": ")", "[": "]", "{": "}"}
# The grammar's terminals that are no fixed text, as an author knows them.
KINDS = {
    "WORD": "a word",
    "NAME": "a name",
    "REF": "a `$name`",
    "STRING": 'a "string"',
    "REGEX": "a /regex/",
    "DIRECTION": "`>` or `<`",
    "QUANTIFIER": "a repeat",
    "$END": "the end",
    "COUNT": "a number",
    "SIGNED": "a number",
}
GAP = re.compile(r"(?:\s++|#[^\n]*+)*+")
FOUND = re.compile(r"->|\$?\w{1,60}|\S")


class Stop:
    """Where the parser gave up: the statement's tokens so far, what it would take, and what came instead."""

    def __init__(self, part: Span, tokens: list[Token], expected: frozenset[str]) -> None:
        starts = [number for number, token in enumerate(tokens) if token.type.lower() in OPENERS]
        self.part, self.expected = part, expected
        self.tokens = tokens[starts[-1] :] if starts else tokens
        gap = GAP.match(part.source.text, (tokens[-1].end_pos or 0) if tokens else part.start, part.end)
        self.start = gap.end() if gap else part.end
        self.last = self.span(tokens[-1]) if tokens else Span(part.source, part.start, part.start)
        found = FOUND.match(part.source.text, self.start, part.end)
        self.found = Span(part.source, *found.span()) if found else None
        self.open: list[Token] = []
        for token in self.tokens:
            if token in CLOSERS:
                self.open.append(token)
            elif token in CLOSERS.values():
                self.open.pop()
        # What a string or a regex holds must not be taken for syntax.
        blanks = {"STRING": '""', "REGEX": "//"}
        self.before = " ".join(blanks.get(token.type, token[:60]) for token in self.tokens[-100:])
        self.opener = self.tokens[0].type.lower() if starts else None
        self.section = self._section()

    def span(self, token: Token) -> Span:
        return Span(self.part.source, token.start_pos or 0, token.end_pos or 0)

    def _section(self) -> str:
        """One of FORMS."""
        types = {token.type for token in self.tokens}
        new_line = not self.tokens or self.start == self.last.source.text.rfind("\n", 0, self.start) + 1
        if "rule" in self.expected and new_line:
            return "top"
        if "[" in self.open:
            return "tests"
        if "EXAMPLE" in types:
            return "example"
        if "->" in self.tokens:
            return "action"
        if self.opener and "COLON" not in types:
            return "slot" if self.opener == "def" and "EQUAL" in types else self.opener
        return "path" if "PATH" in types else "chain"


def describe(part: Span, tokens: list[Token], expected: frozenset[str]) -> Diagnostic:
    """Explain why `part` of a source failed to parse, given the tokens taken and those that could follow."""
    stop = Stop(part, tokens, expected)
    return (
        _invisible(stop)
        or _listed(stop, SIGNS)
        or _swallowed(stop)
        or _mistyped_in_slot(stop)
        or _keyword(stop)
        or _unclosed(stop)
        or _listed(stop, SHAPES)
        or _never_closed(stop)
        or _unexpected(stop)
    )


def _listed(stop: Stop, mistakes: Iterable[Mistake]) -> Diagnostic | None:
    source = stop.part.source
    for mistake in mistakes:
        if (
            (mistake.wants is None or mistake.wants in stop.expected)
            and re.match(mistake.section, stop.section)
            and (not mistake.after or re.search(rf"(?<!\S)(?:{mistake.after})$", stop.before))
            and (found := re.compile(mistake.found).match(source.text, stop.start, stop.part.end))
        ):
            span = Span(source, *found.span()) if found[0] else stop.found or stop.last
            words = {"found": span.text[:60], "last": stop.last.text[:60]}
            message, hint, fix = (
                Template(text or "").safe_substitute(words)
                for text in (mistake.message, mistake.hint, mistake.fix)
            )
            place = stop.last if mistake.on_last else span
            return Diagnostic("syntax", message, place, hint, fix=None if mistake.fix is None else fix)
    return None


def _invisible(stop: Stop) -> Diagnostic | None:
    if not stop.found or (sign := stop.found.text).isprintable():
        return None
    name = f"U+{ord(sign[0]):04X} {unicodedata.name(sign[0], '')}".strip()
    return Diagnostic("syntax", f"invisible character {name}", stop.found, "delete it", fix="")


def _swallowed(stop: Stop) -> Diagnostic | None:
    """A keyword that was read as a name or a label, so that the parser stopped only later."""
    if stop.section not in ("path", "chain") or stop.opener == "def":
        return None
    words = stop.tokens[next((at + 1 for at, token in enumerate(stop.tokens) if token == ":"), 0) :]
    if len(words) == 1 and words[0].type == "WORD" and len(words[0]) > 2 and _meant(words[0], ["path"]):
        return _misspelled(stop.span(words[0]), "path")
    if len(words) == 3 and words[0] == "path" and words[2] == "{" and _meant(words[1], ["only"]):
        return _misspelled(stop.span(words[1]), "only")
    for word in words:
        if word.type == "WORD" and word in ACTIONS and (stop.section == "path" or word is words[-1]):
            message = f"`->` is missing before `{word}`"
            return Diagnostic("syntax", message, stop.span(word), f"write `-> {word}`", fix=f"-> {word}")
    return None


def _mistyped_in_slot(stop: Stop) -> Diagnostic | None:
    """A mistyped `lemma` or `phrase`, which was read as the name of a named slot."""
    if stop.section not in ("action", "slot") or len(stop.tokens) < 3:
        return None
    if stop.tokens[-2] == "." and _meant(stop.last.text, ["lemma"]):
        return _misspelled(stop.last, "lemma")
    filtered = stop.found and stop.found.text in keywords("filter") and stop.tokens[-2] == "("
    if filtered and _meant(stop.tokens[-3], ["phrase"]):
        return _misspelled(stop.span(stop.tokens[-3]), "phrase")
    return None


def _meant(word: str, known: Collection[str]) -> str | None:
    return nearest(word, known, 0.7) if word not in known else None


def _misspelled(span: Span, keyword: str) -> Diagnostic:
    fault = "keywords are in lower case" if span.text.lower() == keyword else f"unknown keyword `{span.text}`"
    return Diagnostic("syntax", fault, span, f"did you mean `{keyword}`?", fix=keyword)


def _keyword(stop: Stop) -> Diagnostic | None:
    if not stop.found or not (word := stop.found.text)[0].isalpha():
        return None
    # `rule1:` is a name with no keyword before it.
    named = stop.section == "top" and stop.part.source.text.startswith(":", stop.found.end)
    if not named and (keyword := _meant(word, stop.expected.intersection(keywords()))):
        return _misspelled(stop.found, keyword)
    if stop.last.text == "->":
        hint = f"the actions are {', '.join(ACTIONS)}"
        return Diagnostic("syntax", f"unknown action `{word}`", stop.found, hint)
    return None


def _unclosed(stop: Stop) -> Diagnostic | None:
    found = stop.found.text if stop.found else None
    if not stop.open:
        if stop.found and found in CLOSERS.values() and "WORD" not in stop.expected:
            return Diagnostic("syntax", f"this `{found}` closes nothing", stop.found, "remove it", fix="")
        return None
    opener = stop.open[-1]
    closer = CLOSERS[opener]
    ended = (None, "->", "example", *CLOSERS.values(), *("<>" if opener == "[" else ""))
    if found == closer or found not in ended:
        return None
    return _not_closed(stop, opener, f"add `{closer}` before `{found}`" if found else f"add `{closer}`")


def _never_closed(stop: Stop) -> Diagnostic | None:
    """A bracket with no partner in the rest of the statement, wherever the parser stopped."""
    if not stop.open:
        return None
    opener, rest = stop.open[-1], masked(stop.part.source.text[stop.start : stop.part.end])
    if rest.count(CLOSERS[opener]) > rest.count(opener):
        return None
    return _not_closed(stop, opener, f"add `{CLOSERS[opener]}`")


def _not_closed(stop: Stop, opener: Token, hint: str) -> Diagnostic:
    return Diagnostic("syntax", f"this `{opener}` is not closed", stop.span(opener), hint)


def _unexpected(stop: Stop) -> Diagnostic:
    if not stop.found and "->" in stop.expected:
        hint = f"end it with `->` and one of {', '.join(ACTIONS)}"
        return Diagnostic("syntax", "this rule has no `->` and no action", stop.last, hint)
    wanted = sorted({KINDS.get(each, f"`{each}`") for each in stop.expected})
    if stop.found:
        message = f"unexpected `{stop.found.text}`"
    elif not stop.tokens:
        message = "the premise is empty"
    else:
        whole = "text" if stop.part.end == len(stop.part.source.text) else "statement"
        message = f"the {whole} ends too soon, after `{stop.last.text[:60]}`"
    if 0 < len(wanted) <= 4 and stop.section not in ("top", "scheme", "language"):
        message += f"; expected {' or '.join(wanted)}"
    return Diagnostic("syntax", message, stop.found or stop.last, FORMS[stop.section])
