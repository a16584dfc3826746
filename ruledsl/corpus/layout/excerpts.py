"""Text that is cut and edited while each character keeps its place in the original, and blocks of it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ruledsl.arrays import Ints

# Rare letters that stand for the characters of a given span, so that nothing in it looks like layout.
UPPER_MASK, LOWER_MASK = "\ua66a", "\ua66b"

TITLE, HEADING, LIST, BODY = "title", "heading", "list", ""


@dataclass(slots=True, eq=False)
class Excerpt:
    """Without an `origin`, it is the original's text from `start` on."""

    text: str
    start: int = 0
    origin: Ints | None = None  # for each character, the start and end of what it stands for, in order

    @classmethod
    def joined(cls, parts: Sequence[Excerpt]) -> Excerpt:
        if len(parts) == 1:
            return parts[0]
        places = np.concatenate([part.places() for part in parts])
        return cls("".join([part.text for part in parts]), parts[0].start, places)

    def places(self) -> Ints:
        if self.origin is not None:
            return self.origin
        starts = np.arange(self.start, self.start + len(self.text))
        return np.column_stack([starts, starts + 1])

    def offset(self, index: int) -> int:
        """Where a character starts in the original. The index after the last gives the end."""
        if self.origin is None or not self.text:
            return self.start + index
        return int(self.origin[index, 0] if index < len(self.text) else self.origin[-1, 1])

    def index(self, offset: int) -> int:
        """How many of its characters start before an offset of the original."""
        if self.origin is None:
            return min(max(offset - self.start, 0), len(self.text))
        return int(self.origin[:, 0].searchsorted(offset))

    def cut(self, first: int, end: int | None = None) -> Excerpt:
        origin = None if self.origin is None else self.origin[first:end]
        return Excerpt(self.text[first:end], self.offset(first), origin)

    def stripped(self) -> Excerpt:
        size = len(self.text.strip())
        if size == len(self.text):
            return self
        first = len(self.text) - len(self.text.lstrip())
        return self.cut(first, first + size)

    def followed_by(self, text: str) -> Excerpt:
        """With added characters that stand for nothing, such as a space between two excerpts."""
        end = self.offset(len(self.text))
        return Excerpt.joined([self, Excerpt(text, end, np.full((len(text), 2), end - 1))])

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> Excerpt:
        """With each (first, end, replacement) made. They are in order. Masked text is left as it is."""
        text, done, places = self.text, 0, None
        texts, origins = [], []
        for first, end, new in edits:
            old = text[first:end]
            if old == new or UPPER_MASK in old or LOWER_MASK in old:
                continue
            if new and old.startswith(new):  # What stays keeps its own place.
                first, new = first + len(new), ""
            places = self.places() if places is None else places
            texts += [text[done:first], new]
            origins.append(places[done:first])
            if new:
                origins.append(np.array([(places[first, 0], places[end - 1, 1])] * len(new)))
            done = end
        if places is None:
            return self
        return Excerpt("".join([*texts, text[done:]]), self.start, np.concatenate([*origins, places[done:]]))

    def sub(self, pattern: re.Pattern[str], new: str | Callable[[re.Match[str]], str] = "") -> Excerpt:
        """As `re.sub`, for a pattern that matches no empty string."""
        if not pattern.search(self.text):
            return self
        found = pattern.finditer(self.text)
        return self.edited((*match.span(), new if isinstance(new, str) else new(match)) for match in found)


class TextBlock(NamedTuple):
    """A paragraph, heading, list item or table cell."""

    excerpt: Excerpt
    kind: str = BODY
    depth: int = 0  # of a list item; a deeper one belongs to the one above
    guessed: bool = False  # no markup gives its kind, so it may yet prove to be a heading


class NestingError(Exception):
    """Markup that is nested past the limit, at this offset."""

    def __init__(self, offset: int) -> None:
        self.offset = offset
