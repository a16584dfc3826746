"""Telling which line ends of a paragraph only wrap it, and which end a heading, an item or a sentence."""

from __future__ import annotations

import re
from itertools import compress, pairwise
from statistics import median_low

from ruledsl.corpus.layout.characters import UNSPACED

# A stop, with the quotes and marks that may follow it.
_STOP = re.compile(r"""[.!?…。！？؟।](?:["'”’»」)\]*_¹²³⁰⁴-⁹]|\s?\[[^\[\]]{1,30}\]|</\w++>)*+\Z""")
_ABBREVIATION = re.compile(r"\b(?:[A-Z][a-z]{0,2}|Prof|vs|al|e\.g|i\.e|cf)\.\Z")
_MINOR = "a an the and or but nor of in on at to by for from with as into than"
_UNFINISHED = frozenset(f"{_MINOR} is are was were has have had that which who its their not &".split())
# Inside a sentence these have no capital.
_OPENER = re.compile(r"(?:The|This|These|Those|There|It|Its|We|Our|They|He|She|An?|In|On|At|For|If|When)\s")
_FIRST_WORD = re.compile(rf"[{UNSPACED}]|\S*+")
_NOT_TITLED = re.compile(rf"[,(]|\AThe |(?<!\S)(?!(?:{_MINOR.replace(' ', '|')})\b)[a-z]")
SECTION_NAME = (
    r"(?:abstract|summary|background|introduction|overview|aims?|objectives?|purpose|(?:study )?design"
    r"|(?:(?:materials?|patients) and )?methods?|(?:main |key )?(?:results?|findings)|discussion|conclusions?"
    r"|setting|interpretation|limitations|references|acknowledge?ments)"
)
_SECTION = re.compile(rf"(?=[A-Z\d])(?:[\d.]++ )?(?i:{SECTION_NAME})")

_RAGGED = 0.85  # of the usual width. A page in a proportional font has lines as short as this.
_WRAPPED_SHARE = 0.2  # of a paragraph's line ends, that plainly fall inside a sentence
_NARROWEST = 32  # Text is taken to be no narrower, until it shows that it is.
_TAIL = 80  # characters, enough for a stop and its marks


def has_stop(text: str) -> bool:
    return text[-1:] == "." or bool(_STOP.search(text[-_TAIL:]))


def _is_unfinished(line: str) -> bool:
    word = line[-12:].rsplit(None, 1)[-1]
    return line[-1] in ",(-–/、" or (word.lower() if line.isupper() and word != "A" else word) in _UNFINISHED


def _word_size(line: str) -> int:
    """The length of a line's first word."""
    word = _FIRST_WORD.match(line)
    return word.end() if word else 0


def _is_caseless(character: str) -> bool:
    return character > "\u052f" and character.isalpha() and not character.isupper()


class Wrapping:
    """Judges a text's paragraphs in turn. Those that are plainly wrapped show how wide the others may be.

    A program that wraps text ends a line only if the next word would not fit, so a shorter line was meant.

    >>> Wrapping().breaks(["Results", "The new drug was first sold by", "Acme in the north of", "Spain."])
    [True, False, False]
    """

    def __init__(self) -> None:
        self._width: float | None = None

    def breaks(self, lines: list[str]) -> list[bool]:
        """For each line but the last, whether a block ends with it. The lines are stripped, and not empty."""
        pairs, longest = list(pairwise(lines)), max(map(len, lines))
        stops = [*map(has_stop, lines)]
        unfinished = [*map(_is_unfinished, lines[:-1])]
        # What each line would measure with the next word.
        reach = [len(line) + 1 + _word_size(after) for line, after in pairs]
        # The line ends that plainly fall inside a sentence. A script without capitals has only the width.
        inside = [
            open_ or (not stop and (first.islower() or (_is_caseless(first) and size > _RAGGED * longest)))
            for open_, stop, size, first in zip(
                unfinished, stops, reach, (line[0] for line in lines[1:]), strict=False
            )
        ]
        wrapped = sum(inside) >= max(1, _WRAPPED_SHARE * stops[:-1].count(False))
        if sum(stops) + sum(unfinished) <= len(lines) // 10:
            ragged = len(lines) > 2 and 2 * sum(size > _RAGGED * longest for size in reach) <= len(pairs)
            if not wrapped or (ragged and not sum(stops)):
                return [True] * len(pairs)  # a sentence or a name on each line
        if wrapped:
            self._width = width = _RAGGED * median_low(map(len, compress(lines, inside)))
        else:
            width = max(longest, self._width or _NARROWEST)
        found: list[bool] = []
        for index, (line, after) in enumerate(pairs):
            opens, short = not index or stops[index - 1] or found[-1], reach[index] <= width
            if opens and _SECTION.fullmatch(line) and (short or not inside[index]):
                ends = True
            elif inside[index]:
                ends = short and not (wrapped or unfinished[index] or stops[-1])
            elif stops[index]:
                ends = short and not (after[0].islower() or (wrapped and _ABBREVIATION.search(line[-6:])))
            else:
                ends = short or (opens and not wrapped and self._is_heading(line, after))
            found.append(ends)
        return found

    def _is_heading(self, line: str, after: str) -> bool:
        """Whether a line is a heading by its words, where its length says nothing."""
        titled = not (self._width or _NOT_TITLED.search(line)) and after[0].isupper() and after.count(" ") > 1
        return titled or bool(_OPENER.match(after))
