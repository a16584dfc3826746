"""Reading Turtle and RDF/XML. RDFLib is only ever handed bytes, so it has nothing to fetch."""

from __future__ import annotations

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self
from xml.parsers import expat

from rdflib import RDF, Graph
from rdflib.plugins.parsers.notation3 import BadSyntax
from rdflib.term import Node

from ruledsl import limits
from ruledsl.errors import LimitError, RuledslError
from ruledsl.files import StrPath, decode_utf8, os_errors

Triple = tuple[Node, Node, Node]

# An XML declaration, comment or start tag. Turtle that opens with an <IRI> has no space in it.
_XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:[?!]|[\w:.-]+\s)|\xff\xfe<\0|\xfe\xff\0<")

# RDFLib logs a traceback for each ill-typed literal, and we read no literal's value.
logging.getLogger("rdflib").addHandler(logging.NullHandler())


class _TripleCollector(Graph):
    """A graph that only lists its triples in the order of the file, without a store's indexes."""

    def __init__(self) -> None:
        super().__init__(bind_namespaces="none")
        self.found: list[Triple] = []

    def add(self, triple: Triple) -> Self:
        self.found.append(triple)
        return self


class Statements:
    """The triples of some files, by predicate and subject."""

    def __init__(self, paths: Sequence[StrPath]) -> None:
        self.files = {str(path): read_triples(path) for path in paths}
        self._index: dict[Node, dict[Node, list[Node]]] = defaultdict(dict)
        for triples in self.files.values():
            for subject, predicate, value in triples:
                self._index[predicate].setdefault(subject, []).append(value)

    def of(self, predicate: Node) -> dict[Node, list[Node]]:
        return self._index.get(predicate, {})

    def values(self, subject: Node, predicate: Node) -> list[Node]:
        return self.of(predicate).get(subject, [])

    def pairs(self, predicate: Node) -> Iterator[tuple[Node, Node]]:
        return ((subject, value) for subject, values in self.of(predicate).items() for value in values)

    def members(self, subject: Node, predicate: Node) -> list[Node]:
        """The items of the RDF lists that are a subject's values."""
        items, seen, cells = [], set(), list(self.values(subject, predicate))
        while cells:
            if (cell := cells.pop()) not in seen:
                seen.add(cell)
                items += self.values(cell, RDF.first)
                cells += self.values(cell, RDF.rest)
        return items


def read_triples(path: StrPath) -> list[Triple]:
    with os_errors(path), Path(path).open("rb") as stream:
        data = stream.read(limits.ONTOLOGY_BYTES + 1)
    if len(data) > limits.ONTOLOGY_BYTES:
        raise LimitError(f"an RDF file may have at most {limits.ONTOLOGY_BYTES:,} bytes", path)
    is_xml = bool(_XML.match(data))
    if is_xml:
        _check_xml(data, path)
    content = data if is_xml else decode_utf8(data, path) + "\n"
    graph, name = _TripleCollector(), "RDF/XML" if is_xml else "Turtle"
    try:
        graph.parse(
            data=content, format="xml" if is_xml else "turtle", publicID=Path(path).resolve().as_uri()
        )
    except BadSyntax as error:
        cause = re.search(r"Bad syntax \((.*)\) at \^", str(error))
        why = cause[1] if cause else "bad syntax"
        line = min(error.lines + 1, data.count(b"\n") + 1)
        hint = "an ontology is Turtle or RDF/XML"
        raise RuledslError(f"this is not valid Turtle: {why}", path, line, hint) from None
    except Exception as error:  # RDFLib's parsers fail with IndexError, AssertionError and more.
        why = "it ends in mid-statement" if isinstance(error, IndexError) else str(error).split("\n")[0]
        raise RuledslError(f"this is not valid {name}: {why[:200]}", path) from None
    return graph.found


def _check_xml(data: bytes, path: StrPath) -> None:
    """Refuse entities, except the plain abbreviations of namespaces that ontology editors write."""
    parser = expat.ParserCreate()
    references = data.count(b"&")

    def refuse(message: str, hint: str = "write the text out, or save the ontology as Turtle") -> None:
        raise RuledslError(message, path, parser.CurrentLineNumber, hint)

    def doctype(_name: str, system: str | None, *_: Any) -> None:
        if system:
            refuse("an external DTD is never read")

    def entity(name: str, is_parameter: bool, value: str | None, *_: Any) -> None:
        if value is None:
            refuse(f"the entity `{name}` is external, and those are never read")
        elif is_parameter or not re.fullmatch(r"[^\s&<%]{0,200}", value):
            refuse(f"the entity `{name}` is more than a namespace's abbreviation, and is not expanded")
        elif len(value) * references > 10 * len(data):
            refuse("the entities would expand to more than ten times the file's size")

    def root(name: str, _attributes: object) -> None:
        parser.StartElementHandler = None
        if name == "Ontology":
            refuse("this is OWL/XML, which is not RDF", "save the ontology as Turtle or RDF/XML")

    parser.StartDoctypeDeclHandler, parser.EntityDeclHandler = doctype, entity
    parser.StartElementHandler = root
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise RuledslError(
            f"this is not valid XML: {expat.ErrorString(error.code)}", path, error.lineno
        ) from None
    except (LookupError, ValueError) as error:
        raise RuledslError(f"this is not valid XML: {error}", path, 1, "save the file as UTF-8") from None
