"""The blocks of plain text, which often has some Markdown or HTML."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from ruledsl.corpus.layout.characters import without_invisible
from ruledsl.corpus.layout.excerpts import BODY, HEADING, LIST, Excerpt, TextBlock
from ruledsl.corpus.layout.html import BLOCK_TAG, RAW_START, tagged_blocks
from ruledsl.corpus.layout.lines import Wrapping, has_stop
from ruledsl.corpus.layout.markdown import FRONT_MATTER, without_inline_markup

# No decision looks further ahead than this, so memory is flat and the parts' sizes change nothing.
WINDOW = 100_000

_END = r"(?>\r\n|\r|\n)"
# A blank line, or the end of the line before a fence or an element that may have blank lines.
_PARAGRAPH_END = re.compile(
    rf"[\r\n\u2029](?:(?<=\u2029)|(?<=\r)\n|(?<=\n)|(?<=\r)(?!\n))"
    rf"(?:(?<=\u2029)|[^\S\r\n]*+{_END}|(?=[ \t]*+(?:```|~~~|{RAW_START.pattern})))",
    re.IGNORECASE,
)
_LAST_LINE_END = [re.compile(rf".*[.!?。]{_END}", re.DOTALL), re.compile(rf".*{_END}", re.DOTALL)]
_VISIBLE = re.compile(r"[^\s\ufeff]")
_FENCE = re.compile(r"(```|~~~)[`~]*+[ \w+#.{}=-]*+(?=[\r\n])")
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")

BULLET = r"[-*+–—]\s++(?![\d.]++\s?[%°])|[•◦▪▫‣⁃●○■□►▶✓✔➢・·\uf0b7]\s*+"
_MARKER = re.compile(
    rf"(?:(?P<heading>#{{1,6}}\s++)|(?P<bullet>{BULLET})(?:\[[ xX]\]\s++)?"
    r"|(?:\d{1,3}(?:\.\d\d?)*[.)]|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{2,4})\)|[a-h]\.(?!\s++\d))\s++)(?=\S)"
)
_RULE = re.compile(r"[-=_*~|:+#─━═ \t]{3,}")
_QUOTED = re.compile(r"(?<![^\r\n])[ \t]*+>[> ]*+")
_CLOSING_HASHES = re.compile(r"\s#++\Z")
_CELL = re.compile(r"[^|\t]++")


class _Paragraphs:
    """Cuts a text that comes in parts at its blank lines, passing over fenced code and scripts."""

    def __init__(self, start: int) -> None:
        self._text, self._start, self._at = "", start, 0
        self._absent: dict[str, int] = {}  # for each closing mark, the offset before which there is none

    def _past_code(self) -> int | None:
        """Where the code that starts here ends. Without its closing mark, it is taken for text."""
        text, at = self._text, self._at
        if opening := _FENCE.match(text, at):
            closing = rf"[\r\n][ \t]*+{opening[1]}[`~]*+"
        elif opening := RAW_START.match(text, at):
            closing = f"(?i)</{opening[1].lower()}>" if opening[1] else "-->"
        else:
            return None
        first = max(opening.end(), self._absent.get(closing, 0) - self._start)
        if found := re.compile(closing).search(text, first, at + WINDOW):
            return found.end()
        self._absent[closing] = self._start + min(len(text), at + WINDOW) - len(closing)
        return None

    def _end(self) -> int:
        text, at = self._text, self._at
        if found := _PARAGRAPH_END.search(text, at, at + WINDOW):
            return found.end()
        if len(text) <= at + WINDOW:
            return len(text)
        lines = chain((last.match(text, at, at + WINDOW) for last in _LAST_LINE_END), [_LINE.match(text, at)])
        return next(filter(None, lines)).end()

    def add(self, text: str | None) -> Iterator[Excerpt]:
        """The paragraphs that are now known. None ends the text."""
        self._text, self._start, self._at = self._text[self._at :] + (text or ""), self._start + self._at, 0
        while visible := _VISIBLE.search(self._text, self._at):
            indented, self._at = self._at, visible.start()
            if text is not None and len(self._text) <= self._at + WINDOW:
                self._at = max(indented, self._at - WINDOW)
                return
            if (end := self._past_code()) is None:
                end = self._end()
                yield Excerpt(self._text[indented:end], self._start + indented)
            self._at = end
        self._at = len(self._text)


def _is_row(lines: list[str], index: int) -> bool:
    """Whether a line has cells: it is fenced with bars, or a neighbour has as many bars or tabs."""
    line = lines[index]
    if "|" not in line and "\t" not in line:
        return False
    near = lines[max(index - 1, 0) : index] + lines[index + 1 : index + 2]
    alike = (line.count(mark) == other.count(mark) > 0 for mark in "|\t" for other in near)
    return line[0] == line[-1] == "|" or any(alike)


def _line_blocks(paragraph: Excerpt, wrapping: Wrapping) -> Iterator[TextBlock]:
    text = paragraph.text
    line = text.strip()
    if line[:1].isupper() and line[1:2] != ")" and not ("\n" in line or "\r" in line):  # as most are
        yield TextBlock(paragraph.stripped(), guessed=True)
        return
    places = [*_LINE.finditer(text)]
    lines = [place[0] for place in places]
    markers = [*map(_MARKER.match, lines)]
    marked = len(markers) - markers.count(None)
    ends = [True, *(wrapping.breaks(lines) if len(lines) > 1 else ())]
    first: int | None = None  # of the block in hand
    end = depth = under = 0  # `under` is 1 for the lines after one that ends with a colon
    kind, guessed = BODY, True

    def held() -> list[TextBlock]:
        return [] if first is None else [TextBlock(paragraph.cut(first, end), kind, depth, guessed)]

    for index, (place, line, marker) in enumerate(zip(places, lines, markers, strict=True)):
        before = lines[index - 1] if index else ""
        # A wrapped line may start with a dash or a number by chance.
        if marker and not (ends[index] or first is None or kind == LIST):
            follows, bullet = before[-1] == ":" or has_stop(before), line[0] not in "+–—" and marker["bullet"]
            opens_list = (marked > 1) + follows + bool(bullet) > 1
            marker = marker if marker["heading"] or opens_list else None
        if _RULE.fullmatch(line):
            underlined = kind == BODY and first == places[index - 1].start() and not line.strip("=-")
            kind = HEADING if underlined and not has_stop(before) else kind
            yield from held()
            first = None
        elif not marker and _is_row(lines, index):
            yield from held()
            yield from (
                TextBlock(paragraph.cut(*cell.span())) for cell in _CELL.finditer(text, *place.span())
            )
            first = None
        elif marker and marker["heading"]:
            yield from held()
            yield TextBlock(
                paragraph.cut(place.start() + marker.end(), place.end()).sub(_CLOSING_HASHES), HEADING
            )
            first = None
        else:
            gap = text[places[index - 1].end() if index else 0 : place.start()]
            indent = len(gap.rpartition("\n")[2].rpartition("\r")[2].expandtabs(4))
            hangs = kind == LIST and not under and indent >= depth
            if marker or first is None or (ends[index] and not hangs):
                yield from held()
                under = not marker and (under or before.endswith(":"))
                first = place.start() + (marker.end() if marker else 0)
                kind, depth = LIST if marker else BODY, indent + 1 if marker else under
                guessed = not marker or (marked == 1 and line[0].isdigit())  # as "2. Methods"
            end = place.end()
    yield from held()


def plain_blocks(texts: Iterable[str], start: int) -> Iterator[TextBlock]:
    """The blocks of a text that comes in parts, which end at line ends."""
    cutter, wrapping = _Paragraphs(start), Wrapping()
    for paragraph in chain.from_iterable(map(cutter.add, chain(texts, [None]))):
        paragraph = without_invisible(paragraph)
        if paragraph.start == start:
            paragraph = paragraph.sub(FRONT_MATTER)
        if paragraph.text.startswith(("> ", ">>")) and not paragraph.text[2:3].isdigit():
            paragraph = paragraph.sub(_QUOTED)
        tagged = "<" in paragraph.text and bool(BLOCK_TAG.search(paragraph.text))
        for block in [TextBlock(paragraph)] if tagged else _line_blocks(paragraph, wrapping):
            excerpt = without_inline_markup(block.excerpt)
            block = block if excerpt is block.excerpt else block._replace(excerpt=excerpt)
            yield from tagged_blocks(block, markup=False)
