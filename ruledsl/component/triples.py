"""Triples on a Doc. It holds them as plain data, which spaCy can save, and objects are made on request."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span, Token

from ruledsl.errors import RuledslError

# The fields of a `Row`, as a list or a tuple.
Stored = Sequence[Any]


class Row(NamedTuple):
    """Places are character offsets, so that they outlast a later merging of tokens."""

    subject: str
    relation: str
    object: str
    subject_places: Sequence[int]  # each word's start and end, one word after another
    relation_places: Sequence[int]
    object_places: Sequence[int]
    rules: Sequence[str]
    sentence_start: int
    sentence_end: int
    fields: Mapping[str, tuple[str, Sequence[int]]] = {}  # the text and places of those that are not empty
    confidence: float | None = None


class Part(str):
    """Text that leads back to its tokens."""

    _doc: Doc
    _places: Sequence[int]

    @property
    def text(self) -> str:
        return str(self)

    @property
    def tokens(self) -> list[Token]:
        """In the order of the text. A literal has none."""
        pairs = zip(self._places[::2], self._places[1::2], strict=True)
        spans = (self._doc.char_span(start, end, alignment_mode="expand") for start, end in pairs)
        return list({token.i: token for span in spans for token in span or ()}.values())

    @property
    def span(self) -> Span | None:
        """From the first token to the last, with any gaps."""
        if not self._places:
            return None
        return self._doc.char_span(min(self._places), max(self._places), alignment_mode="expand")


def _part(text: str, doc: Doc, places: Sequence[int]) -> Part:
    part = Part(text)
    part._doc, part._places = doc, places
    return part


class Triple(tuple[Part, Part, Part]):
    """It unpacks and compares as (subject, relation, object)."""

    _row: Row

    @property
    def subject(self) -> Part:
        return self[0]

    @property
    def relation(self) -> Part:
        return self[1]

    @property
    def object(self) -> Part:
        return self[2]

    @property
    def rules(self) -> list[str]:
        return list(self._row.rules)

    @property
    def fields(self) -> dict[str, Part]:
        """The named fields that are not empty, with the ids and types of mentions."""
        return {name: _part(text, self[0]._doc, places) for name, (text, places) in self._row.fields.items()}

    @property
    def confidence(self) -> float | None:
        return self._row.confidence

    @property
    def sentence(self) -> Part:
        doc, start, end = self[0]._doc, self._row.sentence_start, self._row.sentence_end
        return _part(str(doc.char_span(start, end, alignment_mode="expand")), doc, (start, end))


def _triple(doc: Doc, stored: Stored) -> Triple:
    s, r, o, s_places, r_places, o_places = stored[:6]
    triple = Triple((_part(s, doc, s_places), _part(r, doc, r_places), _part(o, doc, o_places)))
    triple._row = Row(*stored)
    return triple


def _key(attribute: str) -> Any:
    """Where spaCy keeps the value of a Doc's extension."""
    return "._.", attribute, None, None


def _size(doc: Doc) -> int:
    return doc[-1].idx + len(doc[-1]) if len(doc) else 0


def _held(doc: Doc, attribute: str) -> dict[str, Sequence[Stored]]:
    """The rows of each component that has run."""
    size, held = doc.user_data.get(_key(attribute), (0, {}))
    # `Span.as_doc` can copy them to a Doc that their places don't fit.
    return held if held and size == _size(doc) else {}


def store(doc: Doc, attribute: str, component: str, rows: Sequence[Stored]) -> None:
    """Replace what this component found before, and keep what others did."""
    doc.user_data[_key(attribute)] = _size(doc), {**_held(doc, attribute), component: rows}


def triples_of(doc: Doc, attribute: str = "triples") -> list[Triple]:
    """What `doc._.triples` gives, for a program that reads saved Docs and has no pipeline."""
    return [_triple(doc, row) for rows in _held(doc, attribute).values() for row in rows]


def _assign(doc: Doc, triples: Iterable[Triple], attribute: str) -> None:
    kept = list(triples)
    if not all(isinstance(triple, Triple) and triple.subject._doc is doc for triple in kept):
        raise RuledslError(f"`doc._.{attribute}` takes only triples that were found in this Doc")
    doc.user_data[_key(attribute)] = _size(doc), {"": [tuple(triple._row) for triple in kept]}


def register(attribute: str) -> None:
    if not Doc.has_extension(attribute):
        getter, setter = partial(triples_of, attribute=attribute), partial(_assign, attribute=attribute)
        Doc.set_extension(attribute, getter=getter, setter=setter)
    elif getattr(Doc.get_extension(attribute)[2], "func", None) is not triples_of:
        hint = 'choose another name: config={"rules": ..., "attribute": "facts"}'
        raise RuledslError(f"other code has already defined `doc._.{attribute}`", hint=hint)
