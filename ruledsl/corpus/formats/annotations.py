"""Checking the mentions and relations that come with documents, in any format."""

from __future__ import annotations

import re
import warnings
from collections.abc import Container, Iterable, Sequence
from itertools import product

from ruledsl.corpus.documents import GivenSpan, Section
from ruledsl.corpus.skipping import Invalid
from ruledsl.corpus.spans import ID_SEPARATOR, NUMBERED
from ruledsl.errors import RuledslError, RuledslWarning

Fact = tuple[str, str, str]  # subject id, relation, object id

_OFFSET = re.compile(r"\d{1,15}(?=(\.0)?$)", re.ASCII)
# Some PubTator files have spaces for the quote marks in a mention's text.
_UNCOMPARED = re.compile(r'[\s"]+')


def linked_id(given: str) -> str:
    """An id of PubTator or BioC, which write "none" as -1 or a dash.

    >>> linked_id("D1|-1|D2"), linked_id("D1,D2"), linked_id("-1")
    ('D1|D2', 'D1|D2', '')
    """
    parts = (part.strip() for part in re.split("[|,]", given))
    return ID_SEPARATOR.join(part for part in parts if part not in ("", "-1", "-", "None"))


def offset(value: object) -> int:
    if not (found := _OFFSET.match(str(value).strip())):
        raise RuledslError(f"`{str(value)[:30]}` is not an offset", hint="an offset is a whole number from 0")
    return int(found[0])


def _covered(sections: Sequence[Section], start: int, end: int) -> str:
    holder = next((each for each in reversed(sections) if each.start <= start), None)
    if holder is None or end > holder.start + len(holder.text):
        raise RuledslError(f"the offsets {start} to {end} are not within one passage of the text")
    if not (text := holder.text[start - holder.start : max(start, end) - holder.start]).strip():
        raise RuledslError(f"there are no words from offset {start} to {end}")
    return text


def checked_span(
    sections: Sequence[Section],
    parts: Iterable[tuple[object, object]],
    text: str | None,
    kind: str,
    name: str,
) -> GivenSpan:
    """A mention of type `kind` with the id `name`. One that has several parts also covers their gaps."""
    ranges = [(offset(start), offset(end)) for start, end in parts]
    if not ranges:
        raise RuledslError("this mention has no offsets")
    found = " ".join(_covered(sections, *each) for each in ranges)
    start, end = min(ranges)[0], max(end for _, end in ranges)
    if text and _UNCOMPARED.sub("", text) != _UNCOMPARED.sub("", found):
        raise RuledslError(
            f"the mention is `{text[:80]}`, but the text from {start} to {end} is `{found[:80]}`",
            hint="offsets count characters from 0, and the end is exclusive",
        )
    return GivenSpan(start, end, kind, name)


def with_numbering(spans: Sequence[GivenSpan], numbers: Container[str]) -> list[GivenSpan]:
    """Mentions, and a span of the layer NUMBERED for each whose id is one of `numbers`."""
    return [*spans, *(span._replace(type="", layer=NUMBERED) for span in spans if span.id in numbers)]


class AnnotationFaults:
    """The faults of one run's mentions and relations. A bad one is left out alone, if at all."""

    def __init__(self, skip: bool) -> None:
        self._invalid = Invalid(skip, "annotation")
        self._unknown = 0
        self._first = ""

    def add(self, error: RuledslError, source: str, line: int | None, where: str = "") -> None:
        self._invalid.add(RuledslError(where + error.message, source, line, error.hint))

    def facts(
        self, relations: Iterable[tuple[int | None, Fact]], ids: Iterable[str] | None, source: str
    ) -> list[Fact]:
        """A document's distinct facts, from relations with their lines. `ids` has its mentions' ids."""
        known = {part for name in ids or () for part in name.split(ID_SEPARATOR)}
        found: dict[Fact, None] = {}
        for line, (subject, relation, target) in relations:
            for fact in product(subject.split(ID_SEPARATOR), [relation], target.split(ID_SEPARATOR)):
                found[fact] = None
                if ids is not None and (absent := [name for name in fact[::2] if name not in known]):
                    self._unknown += 1
                    self._first = self._first or str(RuledslError(f"`{absent[0][:80]}`", source, line))
        return list(found)

    def warn(self) -> None:
        self._invalid.warn()
        if self._unknown:
            message = f"{self._unknown:,} relation(s) have an id that no mention in their document has"
            warnings.warn(f"{message}; the first: {self._first}", RuledslWarning, stacklevel=2)
