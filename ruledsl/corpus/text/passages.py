"""Cutting raw text into passages to parse: lines, paragraphs, or pieces of a very long paragraph."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ruledsl import limits
from ruledsl.corpus.documents import Document, GivenSpan
from ruledsl.corpus.options import ReadOptions

PIECE_WORDS = 2_000

_END = r"(?>\r\n|\r|\n)"
_LINE_END = re.compile(_END)
_PARAGRAPH_END = re.compile(rf"{_END}[^\S\r\n]*+{_END}|\u2029")
_VISIBLE = re.compile(r"\S")
# Pieces are measured in words, so that white space never changes where they end.
_PIECE = re.compile(rf"(?:\S++\s++){{{PIECE_WORDS}}}(?=\S)")
_TO_SENTENCE_END = [
    re.compile(r""".*[^\W\d_]{3}[.!?]["'”’)\]]*\s+(?=["“(]?[A-ZÀ-Þ])""", re.DOTALL),
    re.compile(r""".*[.!?。؟।]["'”’)\]]*\s+""", re.DOTALL),
]


class Passage(NamedTuple):
    """Text that is parsed on its own. It is not blank."""

    source: str
    line: int | None
    text: str  # as in the original
    start: int = 0  # its offset there
    whole: bool = False  # it is one sentence
    record: str | None = None  # the id of its record
    section: str = ""
    block: int = 0  # the offset of its paragraph, heading or list item
    spans: Sequence[GivenSpan] = ()
    document: Document | None = None


class _PassageCutter:
    """A buffer of text that is cut into passages from left to right, tracking lines and offsets."""

    def __init__(self, source: str, whole: bool) -> None:
        self.source = source
        self.whole = whole
        self.text = ""
        self.position = 0  # in `text`
        self.start = 0  # of `text` in the original
        self.line = 1

    def add(self, text: str) -> None:
        self.text = self.text[self.position :] + text
        self.start += self.position
        self.position = 0

    def _advance(self, end: int) -> None:
        self.line += len(_LINE_END.findall(self.text, self.position, end))
        self.position = end

    def _take(self, end: int) -> Passage:
        text = self.text[self.position : end]
        start = self.start + self.position
        passage = Passage(self.source, self.line, text, start, self.whole, block=start)
        self._advance(end)
        return passage

    def passages(self, end: int, complete: bool = True) -> Iterator[Passage]:
        """The passages up to `end`. The last is held back if the paragraph may go on."""
        visible = _VISIBLE.search(self.text, self.position, end)
        self._advance(visible.start() if visible else end)
        while not self.whole and (piece := _PIECE.match(self.text, self.position, end)):
            ends = (pattern.match(self.text, self.position, piece.end()) for pattern in _TO_SENTENCE_END)
            yield self._take(next(filter(None, ends), piece).end())
        # Less than a piece is left. If even that is huge, pass it on to be refused, not buffered.
        if visible and (complete or end - self.position > PIECE_WORDS * limits.WORD_CHARACTERS):
            yield self._take(end)


def text_passages(texts: Iterable[str], source: str, options: ReadOptions) -> Iterator[Passage]:
    """The passages of a text that comes in parts, which end at line ends."""
    cutter = _PassageCutter(source, options.lines or options.pretokenized)
    for text in texts:
        cutter.add(text)
        for boundary in (_LINE_END if cutter.whole else _PARAGRAPH_END).finditer(cutter.text):
            yield from cutter.passages(boundary.end())
        yield from cutter.passages(len(cutter.text), complete=False)
    yield from cutter.passages(len(cutter.text))
