"""Cutting raw text into passages to parse: lines, blocks, or pieces of a very long block."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ruledsl import limits
from ruledsl.arrays import Ints
from ruledsl.corpus.documents import Document, GivenSpan
from ruledsl.corpus.layout.asides import without_asides
from ruledsl.corpus.layout.characters import mended, without_invisible
from ruledsl.corpus.layout.excerpts import Excerpt, NestingError, TextBlock
from ruledsl.corpus.layout.html import html_blocks, tagged_blocks
from ruledsl.corpus.layout.markdown import LINE_END, markdown_blocks, without_inline_markup
from ruledsl.corpus.layout.plain import plain_blocks
from ruledsl.corpus.layout.structure import with_headings, with_lead_ins
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import LimitError

PIECE_WORDS = 2_000
_UNSPACED_CHARACTERS = 1_000  # of a piece in a script without spaces

_SUFFIX = re.compile(r"\.(?:(md|markdown)|x?html?)(?:\.gz)?\Z", re.IGNORECASE)
_PAGE = re.compile(
    r"\s*+(?:<\?xml[^>]*+>\s*+)?(?:<!--.{0,999}?-->\s*+)?<(?:!doctype\s++html|html|head|body)\b", re.I | re.S
)
_LINE = re.compile(r"\S[^\r\n]*+")
# Pieces are measured in words, so that white space never changes where they end.
_PIECE = re.compile(rf"(?:\S++\s++){{{PIECE_WORDS}}}(?=\S)")
_TO_SENTENCE_END = [
    re.compile(r""".*[^\W\d_]{3}[.!?]["'”’)\]]*\s+(?=["“(]?[A-ZÀ-Þ])""", re.DOTALL),
    re.compile(r""".*[.!?。؟।]["'”’)\]]*\s+""", re.DOTALL),
]
_LONG_RUN = re.compile(rf"(?<!\S)\S{{{_UNSPACED_CHARACTERS},}}+")
_UNSPACED_STOP = re.compile("[。！？]++[」』）”]*+")
_STOP = re.compile(r"""[.!?]["'”’)\]]*+\s++""")


class Passage(NamedTuple):
    """Text that is parsed on its own. It is not blank."""

    source: str
    line: int | None
    text: str
    start: int = 0  # its offset in the original
    whole: bool = False  # it is one sentence
    record: str | None = None  # the id of its record
    section: str = ""
    block: int = 0  # the offset of its paragraph, heading or list item
    spans: Sequence[GivenSpan] = ()
    document: Document | None = None
    origin: Ints | None = None  # as an excerpt's, if the text is not the original's

    @property
    def excerpt(self) -> Excerpt:
        return Excerpt(self.text, self.start, self.origin)


class _LineNumbers:
    """The line of each offset of a text that comes in parts. Offsets are asked for in order."""

    def __init__(self, start: int) -> None:
        self._size = start
        self._ends: list[int] = []
        self._dropped = self._passed = 0

    def note(self, text: str) -> str:
        del self._ends[: self._passed]
        self._dropped, self._passed = self._dropped + self._passed, 0
        self._ends += [self._size + match.end() for match in LINE_END.finditer(text)]
        self._size += len(text)
        return text

    def at(self, offset: int) -> int:
        self._passed = bisect_right(self._ends, offset, self._passed)
        return self._dropped + self._passed + 1


def _cuts_at_runs(text: str) -> Iterator[int]:
    """Cuts in long runs without a space, as of Japanese, and round a sentence whose run will be refused."""
    done = 0
    for run in _LONG_RUN.finditer(text):
        first = run.start()
        for stop in _UNSPACED_STOP.finditer(text, *run.span()):
            if stop.end() - first >= _UNSPACED_CHARACTERS:
                yield (first := stop.end())
        if run.end() - first > limits.WORD_CHARACTERS and first >= done:
            yield max((stop.end() for stop in _STOP.finditer(text, done, first)), default=first)
            after = _STOP.search(text, run.end() - 1)
            opens = text[run.end() : run.end() + 4].lstrip()[:1].isupper()
            yield (done := run.end() if opens else after.end() if after else len(text))


def _pieces(excerpt: Excerpt) -> list[Excerpt]:
    text = excerpt.text
    if len(text) <= limits.WORD_CHARACTERS and len(text) <= 2 * PIECE_WORDS:
        return [excerpt]
    pieces, done = [], 0
    for end in sorted({*_cuts_at_runs(text), len(text)}):
        while piece := _PIECE.match(text, done + text[done : done + 1].isspace(), end):
            ends = (pattern.match(text, done, piece.end()) for pattern in _TO_SENTENCE_END)
            pieces.append(excerpt.cut(done, done := next(filter(None, ends), piece).end()))
        pieces.append(excerpt.cut(done, done := end))
    return [piece.stripped() for piece in pieces if piece.text.strip()]


def _cleaned(blocks: Iterable[TextBlock]) -> Iterator[TextBlock]:
    for excerpt, kind, depth, guessed in blocks:
        if (excerpt := without_asides(mended(excerpt)).stripped()).text:
            yield TextBlock(excerpt, kind, depth, guessed)


def sentence_passages(excerpt: Excerpt, source: str, line: int | None, options: ReadOptions) -> list[Passage]:
    """One sentence, or none if it is blank. It loses its markup and asides, if that leaves anything."""
    excerpt = without_invisible(excerpt).stripped()
    if not excerpt.text:
        return []
    if not options.pretokenized:
        try:
            blocks = [*_cleaned(tagged_blocks(TextBlock(without_inline_markup(excerpt)), markup=False))]
        except NestingError:
            raise _too_deep(source, line) from None
        if blocks:
            excerpt = Excerpt.joined([*(b.excerpt.followed_by(" ") for b in blocks[:-1]), blocks[-1].excerpt])
    return [
        Passage(source, line, excerpt.text, excerpt.start, True, block=excerpt.start, origin=excerpt.origin)
    ]


def _too_deep(source: str, line: int | None) -> LimitError:
    return LimitError(f"this markup is nested more than {limits.MARKUP_NESTING} deep", source, line)


def _blocks(texts: Iterator[str], source: str, start: int) -> Iterator[TextBlock]:
    opening, suffix = next(texts, ""), _SUFFIX.search(source)
    if suffix and suffix[1]:
        return markdown_blocks(chain([opening], texts), start)
    return (html_blocks if suffix or _PAGE.match(opening) else plain_blocks)(chain([opening], texts), start)


def text_passages(
    texts: Iterable[str], source: str, options: ReadOptions, start: int = 0
) -> Iterator[Passage]:
    """The passages of a text that comes in parts, which end at line ends. Its first offset is `start`."""
    lines = _LineNumbers(start)
    texts = map(lines.note, texts)
    if options.lines or options.pretokenized:
        for text in texts:
            for line in _LINE.finditer(text):
                offset = start + line.start()
                yield from sentence_passages(Excerpt(line[0], offset), source, lines.at(offset), options)
            start += len(text)
        return
    try:
        for block, lead_in in with_lead_ins(with_headings(_cleaned(_blocks(texts, source, start)))):
            for piece in _pieces(block.excerpt):
                number = lines.at(piece.start)
                piece = Excerpt.joined([lead_in, piece]) if lead_in else piece
                place = block.excerpt.start
                yield Passage(
                    source,
                    number,
                    piece.text,
                    piece.start,
                    bool(lead_in),
                    None,
                    block.kind,
                    place,
                    origin=piece.origin,
                )
    except NestingError as error:
        raise _too_deep(source, lines.at(error.offset)) from None
