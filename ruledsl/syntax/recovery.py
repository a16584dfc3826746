"""Cutting a file that doesn't parse into statements, so that each can be reported or kept."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from ruledsl.syntax.source import Diagnostic, Source, Span

# Closers are optional so that an unclosed string is passed once, not once for each quote in it.
INERT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|/(?:[^/\\\n]|\\.)*+/?|#.*')
KEYWORD = re.compile(
    r'[ \t]*+(?:rule(?:[ \t]++\w|[ \t]*+:)|let[ \t]++[$\w]|use[ \t]*+"|labels[ \t]*+\{)', re.I
)
# A node may be named so too, and then a step or a clause follows.
SCOPE = r"(?:scheme|language)(?=[ \t]++(?!(?:and|unless|maybe|where|before|after)\b)[\w\"])"
# A statement whose keyword is mistyped or left out.
HEADER = re.compile(r"(?!priority|overrides|quality|fixed\b)\w[\w \t,-]*+:\s|(?:\w++[ \t]++)?\$\w++[ \t]*+=")
INLINE = re.compile(r"(?<=\s)rule[ \t]++[\w-]++[ \t]*+(?::|priority\b|overrides\b|fixed\b)")
# A line that ends a statement, and an unindented one that cannot go on with it.
FINAL = re.compile(r"[-=]>[ \t]*+\w|^[ \t]*+(?:example|let|use|labels)\b|^" + SCOPE)
FRESH = re.compile(r"(?!example\b|gives\b|nothing\b)\w")
DEFINED = re.compile(r"\A\s*+(?:\w++\s++)?(\$?\w[\w-]*+)|\b(?:rule|let)\s++(\$?\w[\w-]*+)")


def masked(text: str) -> str:
    """The text with its comments blanked, and its strings and regexes filled with quotes."""
    return INERT.sub(lambda found: (" " if found[0][0] == "#" else '"') * len(found[0]), text)


def statements(source: Source) -> list[Span]:
    """The source, cut wherever a statement seems to begin."""
    code = masked(source.text)
    cuts = {0, len(code), *(found.start() for found in INLINE.finditer(code))}
    ended = False
    for start, line in zip(source.line_starts, code.split("\n"), strict=True):
        if line.strip():
            opens = KEYWORD.match(line) or re.match(SCOPE, line) or HEADER.match(line + "\n")
            if opens or (ended and FRESH.match(line)):
                cuts.add(start)
            ended = bool(FINAL.search(line)) and line.rstrip()[-1] not in ",|({="
    return [Span(source, start, end) for start, end in pairwise(sorted(cuts))]


def would_define(part: Span) -> Iterator[str]:
    """The rule names, `$names` and labels that a broken statement seems to define."""
    code = masked(part.text)
    for name in (first or later for first, later in DEFINED.findall(code)):
        yield from (name, f"${name}")
    labels = re.match(r"\s*+labels?\b(.*)", code, re.I | re.S) or re.search(r"\blink\b(.*)", code, re.I)
    yield from re.findall(r"\w++(?:[-:]\w++)*+", labels[1]) if labels else ()


def not_rules(source: Source) -> Diagnostic | None:
    """One diagnostic for a file that is something else altogether."""
    text, code = source.text, masked(source.text)
    if found := re.search(r"^1\t(?:[^\t\n]*+\t){3}", text, re.M):
        kind = "a CoNLL-U corpus"
    elif found := re.match(r'\s*+[\[{]\s*+[\[{"]', text):
        kind = "JSON"
    elif not re.search(
        r"[-=]>|→|\s[<>]\w|\$\w++\s*+=|^\s*+(?:rule|let|use|labels|scheme|language|path)\b",
        code[:10_000],
        re.M,
    ):
        found, kind = re.search(r"\w++(?:[ \t,]++\w++){2}", code[:10_000]), "plain text"
    if not found:
        return None
    hint = "the rules come first on the command line, then the corpus"
    return Diagnostic("syntax", f"this looks like {kind}, not a rule file", Span(source, *found.span()), hint)
