"""Removing what is no part of a sentence: footnote marks, citations, pointers, statistics and inline data."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ruledsl.corpus.layout.excerpts import LOWER_MASK, UPPER_MASK, Excerpt

_NUMBERS = r"[1-9]\d{0,2}(?:\s*+[,;–—-]\s*+\d{1,3})*+"
_NOTE = (
    rf"{_NUMBERS}|[a-z]|\^[\w-]++|(?i:(?:note|nb|n|ref\.?)\s*+\d++|edit|update|sic|…|\.\.\."
    r"|[a-z\s]{1,30}needed|(?:by\s|according\sto\s)?wh[a-z]{1,3}\?|(?:dead|failed|unreliable|dubious)\s[^\]]{1,20})"
)
# "[12]", but not the brackets of "benzo[a]pyrene" or "[14]C".
_MARKS = re.compile(rf"(?:\[(?:{_NOTE})\](?:[,–-]?\s?(?=\[))?)++")
# A raised number after a word or a stop. After a unit or a number it is a power.
_RAISED = re.compile(
    r"[¹²³⁰⁴-⁹†‡](?:(?<=[a-z]{4}.)|(?<=[.,;:!?”\")].))(?<!inch.)(?<!mile.)(?<!met(?:er|re).)"
    r"[¹²³⁰⁴-⁹†‡]*+(?:[,˒–⁻-][¹²³⁰⁴-⁹]++)*+(?![\w⁺⁻])"
)
# The same, where a copy has lost the raising: "causes cancer.12 The".
_FLATTENED = re.compile(r"\.(?<=[a-z]{4}\.)[1-9]\d?(?:[,–-]\d{1,3})*+(?=\s++[A-Z]|\s*+\Z)")
_DATA = re.compile(r"data:[\w/+.-]{1,80}(?:;[\w=-]{1,40}){0,3};base64,[\w+/=]*+(?:\r?\n[\w+/=]{60,}+)*+")
# A link after a stop, or tacked on to a post, unless the word before may govern it.
_LINK = re.compile(r"(?<!\S)(\S++)\s++https?://\S++(?=(\s*+\Z)?)")
_GOVERNING = re.compile(
    r"(?i)at|to|on|in|of|from|via|under|and|or|be|are|were|see|visit|use|open|.*(?:s|ed|[:,])"
)

_BRACKETED = re.compile(r"\((?:[^()]|\([^()]{0,40}+\)){1,400}+\)|\[[^\[\]]{1,400}+\]")
_MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
_NAME = r"(?:(?:van|von|de|der|den|del|la|le)\s)*+[^\W\d_a-z][^\W\d_]++(?:['’-][^\W\d_]++)*+"
_YEAR = r"(?:1[6-9]|20)\d\d[a-z]?"
_PAGES = r"[,:]\s?(?:pp?\.\s?)?[\d–-]++"
_NAMES = rf"{_NAME}(?:,?\s(?:&\s|and\s)?{_NAME})*+"
# Several names and a year alone may be a title, as in "(Blue Harbour, 1950)".
_CITATION = (
    rf"(?!(?:{_MONTH})\b)(?:{_NAMES}\set\sal\.?,?|{_NAME},|(?=.*(?:&|\sand\s|{_YEAR}{_PAGES})){_NAMES},?)"
    rf"\s{_YEAR}(?:,\s{_YEAR})*+(?:{_PAGES})?$"
)
_PLACE = (
    r"(?:(?i:(?:supplementary\s|suppl?\.\s)?(?:fig|figure|tab|table|appendix|listing|section|chapter|eq|ref|page)s?)"
    r"(?:\.\s?|\s)|pp?\.\s?)(?:[A-Z]?\d|[A-Z]{1,4}\b)"
)
# "(see below)" only points, while "(see Lake Huron)" names something.
_POINTER = (
    rf"{_PLACE}|(?:[Ss]ee|[Cc]f\.?|reviewed\sin)\s(?:[^A-Z]*+$|.*\b(?:{_PLACE}|{_YEAR}|Methods))"
    r"|PMID:?\s|[Ii]bid\b|(?i:data\snot\sshown|doi:)|(?:https?://|www\.)\S++$"
)
_STATISTIC = (
    r"(?:all\s|both\s)?(?:[pPnNrtFzZ]|[rRχI][2²]|df|SD|SEM?|a?[OHR]R|[Pp][\s-]value|(?:odds|hazard|risk)\sratio)"
    r"(?:\([\d,\s]++\))?\s?(?:[=<>≤≥]|less\sthan|greater\sthan)"
    r"|(?:a?[OHR]R|(?:odds|hazard|risk)\sratio)[,:]?\s\d|9[059]\s?(?:%|percent)\s?(?:CI|confidence)"
)
_ASIDE = re.compile(rf"(?:e\.g\.,?\s|also\s)?(?:{_CITATION}|{_POINTER})|{_STATISTIC}")
_LAST_STATISTIC = re.compile(rf",\s++(?:{_STATISTIC})")
# Alone between spaces: the number of a reference or of an item, or a share.
_LONE = re.compile(r"[1-9]\d?(?:\s?[,–-]\s?\d\d?)*+|[a-h]|i{1,3}|iv|vi{0,3}|\d[\d.]*+\s?%")
_PART = re.compile(r"[^;]++")
_STOPS = ".,;:!?"


def _removal(text: str, first: int, end: int) -> tuple[int, int, str]:
    """The edit that takes out a stretch with the white space before it, and runs no words together."""
    while first and text[first - 1].isspace():
        first -= 1
    return first, end, " " * text[end : end + 1].isalnum()


def _marks(text: str) -> Iterator[tuple[int, int, str]]:
    for match in _MARKS.finditer(text):
        first, end = match.span()
        if text[first - 1 : first] in tuple(_STOPS) or not re.match(r"-?\w", text[end : end + 2]):
            yield _removal(text, first, end)


def _asides(text: str) -> Iterator[tuple[int, int, str]]:
    """Each part between semicolons is judged alone, so that "(TNF; Fig. 2)" keeps its name."""
    for match in _BRACKETED.finditer(text):
        first, end = match.span()
        if UPPER_MASK in match[0] or LOWER_MASK in match[0] or re.match(r"-?\w", text[end : end + 2]):
            continue
        parts = [*_PART.finditer(text, first + 1, end - 1)]
        kept = [part for part in parts if not _ASIDE.match(" ".join(part[0].split()))]
        lone = text[first] == "(" and not text[first - 1 : first].strip()
        if not kept or (lone and _LONE.fullmatch(text, first + 1, end - 1)):
            yield _removal(text, first, end)
            continue
        if kept[0] is not parts[0]:
            yield first + 1, kept[0].end() - len(kept[0][0].lstrip()), ""
        for part in parts[parts.index(kept[0]) :]:
            if part not in kept:
                yield part.start() - 1, part.end(), ""
            elif statistic := _LAST_STATISTIC.search(text, *part.span()):
                yield statistic.start(), part.end(), ""


def _without_link(match: re.Match[str]) -> str:
    tacked_on = match[2] is not None and match[0][-1] not in _STOPS and not _GOVERNING.fullmatch(match[1])
    return match[1] if tacked_on or re.search(r"\w{3}[.!?]\Z", match[1]) else match[0]


def without_asides(excerpt: Excerpt) -> Excerpt:
    """Any other parenthesis stays, since it may name, date or qualify something.

    >>> without_asides(Excerpt("Zinc (Zn; Fig. 2A) helps (P = 0.03).[2] Ann (born 1972) agrees [3, 4].")).text
    'Zinc (Zn) helps. Ann (born 1972) agrees.'
    """
    if "base64," in excerpt.text:
        excerpt = excerpt.sub(_DATA)
    if "[" in excerpt.text:
        excerpt = excerpt.edited(_marks(excerpt.text))
    if "(" in excerpt.text or "[" in excerpt.text:
        excerpt = excerpt.edited(_asides(excerpt.text))
    if "://" in excerpt.text:
        excerpt = excerpt.sub(_LINK, _without_link)
    if not excerpt.text.isascii():
        excerpt = excerpt.sub(_RAISED)
    return excerpt.sub(_FLATTENED, ".")
