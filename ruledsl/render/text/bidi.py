"""Keeping right-to-left text in its place in a line that reads from the left."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ruledsl.render.text.styles import paint

if TYPE_CHECKING:
    import polars as pl

# An isolate that reads from the right, its end, and an invisible right-to-left letter.
OPEN, CLOSE, MARK = "\u2067", "\u2069", "\u200f"
# Hebrew, Arabic, Syriac, Thaana, N'Ko and their neighbours. Both `re` and Polars read this.
RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_JOINERS = "[0-9\u200c\u200d-]*"
# Such words, with single spaces and any numbers between them.
_RUN = re.compile(f"{RIGHT_TO_LEFT}+(?:(?:{_JOINERS}| (?:[0-9]+ )?){RIGHT_TO_LEFT}+)*+")
# An isolate, or else a piece to put in one: a quotation on one line, or a run outside any.
_PIECE = re.compile(rf'{OPEN}[^{CLOSE}]*+{CLOSE}|(?<![^\s(=])"((?:[^"\\\x1b\n]|\\.)++)"|({_RUN.pattern})')


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and bool(_RUN.search(text))


def reads_from_right(text: str) -> bool:
    """Whether its first word does, or most of its words: a sentence may open with a name in Latin letters."""
    if not has_right_to_left(text):
        return False
    words = [has_right_to_left(word) for word in text.split() if any(map(str.isalpha, word))]
    return any(words[:1]) or 2 * sum(words) > len(words)


def read_from_right(texts: pl.Series) -> pl.Series:
    """`reads_from_right` of each text."""
    return texts.is_in([*filter(reads_from_right, texts.filter(texts.str.contains(RIGHT_TO_LEFT)))])


def _enclosed(shown: str, text: str) -> str:
    return OPEN + shown + CLOSE if reads_from_right(text) else _RUN.sub(rf"{OPEN}\g<0>{CLOSE}", shown)


def isolated(text: str) -> str:
    """A cell or a sentence in one isolate if it reads from the right, and else each such run in it."""
    return _enclosed(text, text)


def lead(text: str) -> str:
    """What goes before an isolate at the start of a line or after a tab, where VTE would lose it."""
    return " " * has_right_to_left(text)


def painted_apart(text: str, *styles: str) -> str:
    """As `paint`, and `isolated`."""
    return _enclosed(paint(text, *styles), text)


def isolated_runs(line: str) -> str:
    """A line with its quotations and other right-to-left words isolated, so that none swaps with another."""

    def enclosed(found: re.Match[str]) -> str:
        return f'"{isolated(found[1])}"' if found[1] else isolated(found[2]) if found[2] else found[0]

    return _PIECE.sub(enclosed, line) if has_right_to_left(line) else line
