"""A document of raw text, as a reader of any format gives it to the parser."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ruledsl.corpus.spans import ENTITY


class Section(NamedTuple):
    """A stretch of a document's text. `name` is the input's own, such as `title`."""

    text: str
    start: int = 0  # its offset in the document
    name: str = ""
    whole: bool = False  # it is one sentence


class GivenSpan(NamedTuple):
    """A mention that the input marks, by its character offsets in the document."""

    start: int
    end: int
    type: str
    id: str = ""
    layer: str = ENTITY


@dataclass(frozen=True, eq=False)
class Document:
    """A record, abstract or article. Its `id` is empty if the input gives none, and its line then names it.

    `relations` has (subject id, relation, object id), and is None where the input has no such labels.
    """

    source: str
    line: int | None
    id: str
    sections: Sequence[Section]
    meta: Mapping[str, str] = field(default_factory=dict)
    spans: Sequence[GivenSpan] = ()
    relations: Sequence[tuple[str, str, str]] | None = None
