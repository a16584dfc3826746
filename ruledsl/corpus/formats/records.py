"""Records as documents: the lines of JSON Lines, and the rows of tables and data frames."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from unicodedata import normalize

from ruledsl.corpus.documents import Document, GivenSpan, Section
from ruledsl.corpus.formats.annotations import AnnotationFaults, Fact, checked_span, with_numbering
from ruledsl.corpus.formats.tables import column_name
from ruledsl.corpus.skipping import Invalid
from ruledsl.errors import RuledslError
from ruledsl.files import BOM

Record = tuple[int, Mapping[str, Any]]  # with its line or row

TEXT_FIELDS = ("text", "sentence")
ID_FIELDS = ("id", "_id", "doc_id")
FACT_FIELDS = ("subject_id", "relation", "object_id")

_NUMBER = re.compile(r"[Te]?(\d{1,3})")  # as in brat's T1, SemEval's e1 and BioC's 1
_SHAPE = 'each line is one object, such as {"id": "a1", "text": "Zinc heals wounds."}'


def _object(text: str, source: str, line: int) -> Mapping[str, Any]:
    if text.startswith("["):
        raise RuledslError("this is a JSON array, not JSON Lines", source, line, _SHAPE)
    try:
        record = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        cause = (
            f": {error.msg.lower()} (column {error.colno})" if isinstance(error, json.JSONDecodeError) else ""
        )
        raise RuledslError(f"this line is not JSON{cause}", source, line, _SHAPE) from None
    if not isinstance(record, dict):
        raise RuledslError("this line is not a JSON object", source, line, _SHAPE)
    return record


def json_records(lines: Iterable[str], source: str, invalid: Invalid) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if text := line.lstrip(BOM).strip():
            try:
                yield number, _object(text, source, number)
            except RuledslError as error:
                invalid.add(error)


def as_text(value: object) -> str:
    """A field's value as a string. A column of whole numbers that has a gap is saved as floats.

    >>> [as_text(value) for value in (" a ", 7.0, None, ["b"], {"$oid": "c"})]
    ['a', '7', '', '["b"]', 'c']
    """
    if isinstance(value, dict) and "$oid" in value:  # as MongoDB exports `_id`
        value = value["$oid"]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, str | None):
        return (value or "").strip()
    return json.dumps(value, ensure_ascii=False)


def _objects(fields: dict[str, Any], name: str, telling: tuple[str, ...]) -> list[dict[str, Any]] | None:
    """Take out a list of objects with `telling` keys. A field that only shares its name stays."""
    value = fields.get(name)
    if isinstance(value, str):  # a table's cell
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if not isinstance(value, list):
        return None
    items = [_named(item) if isinstance(item, dict) else {} for item in value]
    if items and all(item.keys().isdisjoint(telling) for item in items):
        return None
    del fields[name]
    return items


def _named(record: Mapping[str, Any]) -> dict[str, Any]:
    return {column_name(key): value for key, value in record.items()}


def _span(entity: Mapping[str, Any], section: Section) -> GivenSpan:
    if lacking := [key for key in ("start", "end") if entity.get(key) is None]:
        raise RuledslError(f"an entity has no `{lacking[0]}`")
    kind, name = as_text(entity.get("type") or entity.get("label")), as_text(entity.get("id"))
    return checked_span(
        [section], [(entity["start"], entity["end"])], as_text(entity.get("text")), kind, name
    )


def _fact(relation: Mapping[str, Any]) -> Fact:
    subject, name, target = values = [as_text(relation.get(key)) for key in FACT_FIELDS]
    if "" in values:
        raise RuledslError(f"a relation has no `{FACT_FIELDS[values.index('')]}`")
    return subject, name, target


def _section(fields: dict[str, Any], source: str, line: int) -> Section:
    """Take out the field that has the text."""
    if not (present := [key for key in TEXT_FIELDS if key in fields]):
        raise RuledslError("this record has no `text` or `sentence` field", source, line, _SHAPE)
    key = next((key for key in present if as_text(fields[key])), present[0])
    if not isinstance(text := fields.pop(key), str | None):
        raise RuledslError(f"the `{key}` field is not a string", source, line, _SHAPE)
    return Section(text or "", whole=key == "sentence")


def _document(
    fields: dict[str, Any], section: Section, source: str, line: int, faults: AnnotationFaults
) -> Document:
    name = next((as_text(fields.pop(key)) for key in ID_FIELDS if as_text(fields.get(key))), "")
    spans, relations = [], []
    for entity in _objects(fields, "entities", ("start", "end")) or ():
        try:
            spans.append(_span(entity, section))
        except RuledslError as error:
            faults.add(error, source, line)
    labels = _objects(fields, "relations", FACT_FIELDS[::2])
    for label in labels or ():
        try:
            relations.append((line, _fact(label)))
        except RuledslError as error:
            faults.add(error, source, line)
    meta = {
        key: normalize("NFC", shown) for key, value in fields.items() if key and (shown := as_text(value))
    }
    facts = None if labels is None else faults.facts(relations, [span.id for span in spans] or None, source)
    return Document(source, line, name, [section], meta, spans, facts)


def record_documents(
    records: Iterable[Record], source: str, invalid: Invalid, faults: AnnotationFaults
) -> Iterator[Document]:
    """A `text` field is raw text, and a `sentence` field is one sentence. Offsets count in the field.

    A record that has a `doc_id` beside its own id keeps it in `meta`. Records don't say whether ids only
    number the mentions, so that is assumed in a document where they count from 0 or 1.
    """
    numbered = None  # the last such document
    for line, record in records:
        fields = _named(record)
        try:
            section = _section(fields, source, line)
        except RuledslError as error:
            invalid.add(error)
            continue
        document = _document(fields, section, source, line, faults)
        name = document.meta.get("doc_id") or document.id or line
        numbers = {span.id: found[1] for span in document.spans if (found := _NUMBER.fullmatch(span.id))}
        if name == numbered or {"0", "1"} & {*numbers.values()}:
            numbered, document = name, replace(document, spans=with_numbering(document.spans, numbers))
        yield document
