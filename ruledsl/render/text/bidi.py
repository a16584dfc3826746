"""Keeping right-to-left text in its place in a line that reads from the left."""

from __future__ import annotations

import re

# An isolate that reads from the right, one that reads as its first letter does, and the end of either.
OPEN, FIRST, CLOSE = "\u2067", "\u2068", "\u2069"
# Hebrew, Arabic, Syriac, Thaana, N'Ko and their neighbours. Both `re` and Polars read this.
RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_JOINERS = "[0-9\u200c\u200d-]*"
# Such words, with single spaces and any numbers between them.
_RUN = re.compile(f"{RIGHT_TO_LEFT}+(?:(?:{_JOINERS}| (?:[0-9]+ )?){RIGHT_TO_LEFT}+)*+")
# Text whose first letter is such a one.
READS_FROM_RIGHT = rf"^[\W\d]*{RIGHT_TO_LEFT}"


def isolated(text: str) -> str:
    """A cell or a sentence in one isolate if it reads from the right. Otherwise, as `isolated_runs`."""
    return OPEN + text + CLOSE if re.match(READS_FROM_RIGHT, text) else isolated_runs(text)


def isolated_runs(line: str) -> str:
    """A line with each run of right-to-left words in an isolate, so that none swaps with its neighbour."""
    return line if OPEN in line else _RUN.sub(rf"{OPEN}\g<0>{CLOSE}", line)
