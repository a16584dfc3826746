"""BioC, in XML or JSON: documents of passages, with annotations and relations."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from ruledsl.corpus.documents import Document, Section
from ruledsl.corpus.formats.annotations import (
    AnnotationFaults,
    Fact,
    checked_span,
    linked_id,
    offset,
    with_numbering,
)
from ruledsl.corpus.inputs import Input
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.streams import text_blocks
from ruledsl.errors import RuledslError
from ruledsl.files import decode

_Found = Iterator[tuple[int, Any]]  # the library's documents, each with its line

_IDS = ("identifier", "mesh", "concept_id", "ncbi gene", "cui")
_NOT_ARGUMENTS = ("type", "relation", "novel", "score")
# The library needs every key, and most programs leave out the empty ones.
_EMPTY = {"id": "", "text": "", "role": ""} | dict.fromkeys(
    ("infons", "sentences", "annotations", "relations", "locations", "nodes"), ()
)
_VISIBLE = re.compile(r"[^\s\ufeff]")
_DAMAGE = (KeyError, TypeError, ValueError, AttributeError, RecursionError)


def _malformed(error: Exception, source: str, line: int) -> RuledslError:
    cause = f"`{error.args[0]}` is missing" if isinstance(error, KeyError) else "a value is of the wrong kind"
    return RuledslError(f"this is not a valid BioC document: {cause}", source, line)


def _from_xml(given: Input, encoding: str | None) -> _Found:
    import bioc  # type: ignore[import-untyped]
    from lxml import etree  # type: ignore[import-untyped,unused-ignore]

    # The library's own parser would expand entities and keep the whole file, so it gets single documents.
    parser = etree.XMLPullParser(
        tag="document", resolve_entities=False, no_network=True, encoding=encoding and "utf-8"
    )
    blocks = (block.data for block in text_blocks(given.chunks, given.source, encoding))
    try:
        for data in chain(blocks if encoding else given.chunks, [None]):
            parser.close() if data is None else parser.feed(data)
            for _, element in parser.read_events():
                line, dtd = element.sourceline, element.getroottree().docinfo.internalDTD
                if (dtd and dtd.entities()) or next(element.iter(etree.Entity), None) is not None:
                    hint = "write the characters themselves, or references such as &#233;"
                    raise RuledslError("XML entities are not expanded", given.source, line, hint)
                text = etree.tostring(element, encoding="unicode", with_tail=False)
                element.clear()
                try:
                    yield line, bioc.loads(f"<collection>{text}</collection>").documents[0]
                except _DAMAGE as error:
                    raise _malformed(error, given.source, line) from None
    except etree.XMLSyntaxError as error:
        raise RuledslError(f"this is not valid XML: {error.msg}", given.source, error.lineno or 1) from None


def _json_documents(value: Any) -> Iterator[Any]:
    """The documents in a collection, a list of either, or a reply of PubTator 3."""
    if isinstance(value, list):
        yield from chain.from_iterable(map(_json_documents, value))
    elif key := next((key for key in ("documents", "PubTator3") if key in value), None):
        yield from _json_documents(value[key])
    else:
        yield value


def _from_json(given: Input, encoding: str | None) -> _Found:
    from bioc.biocjson.decoder import parse_doc  # type: ignore[import-untyped]

    def filled(found: dict[str, Any]) -> Mapping[str, Any]:
        is_part = not found.keys().isdisjoint(("passages", "offset", "infons", "locations", "nodes", "refid"))
        return (
            _EMPTY | {key: value for key, value in found.items() if value is not None} if is_part else found
        )

    text = decode(b"".join(given.chunks), given.source, encoding)
    decoder, start, end, line = json.JSONDecoder(object_hook=filled, strict=False), 0, 0, 1
    while visible := _VISIBLE.search(text, end):
        line += text.count("\n", start, start := visible.start())
        try:
            value, end = decoder.raw_decode(text, start)
            yield from ((line, parse_doc(each)) for each in _json_documents(value))
        except json.JSONDecodeError as error:
            cause = f"this is not JSON: {error.msg.lower()} (column {error.colno})"
            raise RuledslError(cause, given.source, error.lineno) from None
        except _DAMAGE as error:
            raise _malformed(error, given.source, line) from None


def _infons(part: Any) -> dict[str, str]:
    """PubTator 3's JSON gives a relation's argument as an object."""
    plain = ((key, v.get("identifier") if isinstance(v, dict) else v) for key, v in dict(part.infons).items())
    return {key.lower(): str(value).strip() for key, value in plain if value is not None}


def _sections(passage: Any) -> Iterator[Section]:
    name = _infons(passage).get("type", "")
    for part in [passage] if passage.text else passage.sentences:
        if not isinstance(part.text, str | None):
            raise TypeError
        yield Section(part.text or "", offset(part.offset), name, whole=part is not passage)


def _fact(relation: Any, ids: Mapping[str, str]) -> Fact:
    """The arguments are nodes that name annotations, or else two infons that hold ids."""
    infons = _infons(relation)
    if "role1" in infons:  # as `Type|id`
        ends = [infons.get(key, "").split("|", 1)[-1] for key in ("role1", "role2")]
    elif "entity1" in infons:
        ends = [infons.get(key, "") for key in ("entity1", "entity2")]
    elif relation.nodes:
        ends = [ids.get(str(node.refid)) or str(node.refid) for node in relation.nodes]
    else:
        ends = [value for key, value in infons.items() if key not in _NOT_ARGUMENTS]
    name = infons.get("relation") or infons.get("type")
    if len(ends) != 2 or not all(ends) or not name:
        raise RuledslError("a relation needs a `type` and two arguments")
    return ends[0], name, ends[1]


def _document(found: Any, source: str, line: int, faults: AnnotationFaults) -> Document:
    name = str(found.id or "").strip()
    sections = sorted(chain.from_iterable(map(_sections, found.passages)), key=lambda each: each.start)
    parts = [found, *found.passages, *(each for passage in found.passages for each in passage.sentences)]
    spans, relations, ids, numbers = [], [], {}, set()
    for mention in (each for part in parts for each in part.annotations):
        infons, own = _infons(mention), str(mention.id)
        ids[own] = next((linked_id(infons[key]) for key in _IDS if key in infons), own)
        if own and infons.keys().isdisjoint(_IDS):
            numbers.add(own)
        # BC5CDR lists the parts of a composite mention again, beside the whole.
        if infons.get("compositerole") != "IndividualMention":
            try:
                ranges = [(at.offset, offset(at.offset) + offset(at.length)) for at in mention.locations]
                spans.append(checked_span(sections, ranges, mention.text, infons.get("type", ""), ids[own]))
            except RuledslError as error:
                faults.add(error, source, line, f"annotation `{own}` of document `{name}`: ")
    for relation in (each for part in parts for each in part.relations):
        try:
            relations.append((line, _fact(relation, ids)))
        except RuledslError as error:
            faults.add(error, source, line, f"relation `{relation.id}` of document `{name}`: ")
    facts = faults.facts(relations, [span.id for span in spans], source)
    return Document(source, line, name, sections, _infons(found), with_numbering(spans, numbers), facts)


def bioc_documents(given: Input, options: ReadOptions, faults: AnnotationFaults) -> Iterator[Document]:
    first = next(given.chunks, b"")
    read = _from_xml if re.match(rb"[^{\[<]*<", first) else _from_json
    for line, found in read(given._replace(chunks=chain([first], given.chunks)), options.encoding):
        try:
            yield _document(found, given.source, line, faults)
        except _DAMAGE as error:
            raise _malformed(error, given.source, line) from None
        except RuledslError as error:
            raise RuledslError(error.message, given.source, line, error.hint) from None
