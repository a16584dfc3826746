"""Cutting a file that doesn't parse into statements, so that each can be reported or kept."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from ruledsl.syntax.keywords import DECLARATIONS, any_keyword
from ruledsl.syntax.source import Diagnostic, Source, Span

# Closers are optional so that an unclosed string is passed once, not once for each quote in it.
INERT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|/(?:[^/\\\n]|\\.)*+/?|#.*')
NAME = r"\w++(?:[-.]\w++)*+"
STATEMENT, MODIFIER, OPTION = any_keyword("statement"), any_keyword("modifier"), any_keyword("option")
DECLARATION = f"(?:{'|'.join(DECLARATIONS)})"
# After a keyword, this shows that it opens a statement. After a node of that name comes a step or a clause.
OPERAND = rf'(?=[ \t]++(?!{any_keyword("conjunction", "clause", "order")}\b)[\w"$])'
# What follows the name in the first line of a rule, and of a definition.
RULE_HEAD = rf"[ \t]*+(?::|{OPTION}\b)"
DEF_HEAD = r"[ \t]*+\([\w \t,]*+\)[ \t]*+[:=]"
_MODIFIED = rf"(?:{MODIFIER}[ \t]++)?"
# These open a statement even when indented, or in capitals.
_PLAIN = rf'[ \t]*+{_MODIFIED}(?i:(?:rule|let)[ \t]++[$\w]|rule[ \t]*+:|use[ \t]*+"|labels[ \t]*+\{{)'
# A line opens a statement by its keyword, or by its shape where the keyword is mistyped or left out.
OPENING = re.compile(
    rf"{_PLAIN}|(?:{STATEMENT}|{MODIFIER}){OPERAND}"
    rf"|(?!{OPTION}\b)\w[\w \t,.-]*+:(?!\S)"
    rf"|(?:\w++[ \t]++){{0,2}}(?:\${NAME}[ \t]*+=|{NAME}{DEF_HEAD})"
)
INLINE = re.compile(rf"(?<!\S){_MODIFIED}(?:rule[ \t]++{NAME}{RULE_HEAD}|def[ \t]++{NAME}{DEF_HEAD})")
LONE_MODIFIER = re.compile(rf"^{MODIFIER}\s*\n(?={DECLARATION}\b)", re.M)
# A line that ends a statement, and an unindented one that cannot go on with it.
FINAL = re.compile(
    rf"[-=]>[ \t]*+\w|^[ \t]*+{_MODIFIED}(?:example|let|use|labels)\b|^(?!rule|def){STATEMENT}{OPERAND}"
)
FRESH = re.compile(rf"(?!{any_keyword('example')}\b)\w")
DEFINED = re.compile(rf"(?:\A\s*+(?:{MODIFIER}\s++)?(?:\w++\s++)?|\b{DECLARATION}\s++){_MODIFIED}(\$?{NAME})")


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
            if OPENING.match(line) or (ended and FRESH.match(line)):
                cuts.add(start)
            ended = bool(FINAL.search(line)) and line.rstrip()[-1] not in ",|({="
    for found in LONE_MODIFIER.finditer(code):
        cuts.discard(found.end())
        cuts.add(found.start())
    return [Span(source, start, end) for start, end in pairwise(sorted(cuts))]


def would_define(part: Span) -> Iterator[str]:
    """The names and labels that a broken statement seems to define."""
    code = masked(part.text)
    for name in DEFINED.findall(code):
        yield from (name, f"${name}")
    labels = re.match(r"\s*+labels?\b(.*)", code, re.I | re.S) or re.search(r"\blink\b(.*)", code, re.I)
    yield from re.findall(r"\w++(?:[-:.]\w++)*+", labels[1]) if labels else ()


def not_rules(source: Source) -> Diagnostic | None:
    """One diagnostic for a file that is something else altogether."""
    text, code = source.text, masked(source.text)
    if found := re.search(r"^1\t(?:[^\t\n]*+\t){3}", text, re.M):
        kind = "a CoNLL-U corpus"
    elif found := re.match(r'\s*+[\[{]\s*+[\[{"]', text):
        kind = "JSON"
    elif not re.search(
        rf"[-=]>|→|\s[<>]\w|\$\w++\s*+=|^\s*+(?:{STATEMENT}|{MODIFIER}|path)\b",
        code[:10_000],
        re.M,
    ):
        found, kind = re.search(r"\w++(?:[ \t,]++\w++){2}", code[:10_000]), "plain text"
    if not found:
        return None
    hint = "the rules come first on the command line, then the corpus"
    return Diagnostic("syntax", f"this looks like {kind}, not a rule file", Span(source, *found.span()), hint)
