"""Reading Turtle, RDF/XML and JSON-LD. RDFLib is only ever handed content, so it has nothing to fetch."""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Iterable
from typing import Any, Self
from xml.parsers import expat

from rdflib import BNode, Graph, Literal, URIRef
from rdflib.plugins.parsers.jsonld import to_rdf
from rdflib.plugins.parsers.notation3 import BadSyntax
from rdflib.term import Node

from ruledsl.corpus.knowledge.vocabularies import BLANK
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath, decode_utf8

# Subject, predicate, object and tag: None for a node, and "@language", the datatype or "" for a literal.
Triple = tuple[str, str, str, str | None]

# An XML declaration, comment or start tag. Turtle that opens with an <IRI> has no space in it.
_XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:[?!]|[\w:.-]+\s)|\xff\xfe<\0|\xfe\xff\0<")
_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{")

# RDFLib logs a traceback for each ill-typed literal, and we read no literal's value.
logging.getLogger("rdflib").addHandler(logging.NullHandler())


def _plain(node: Node) -> str:
    return f"{BLANK}{node}" if type(node) is BNode else str(node)


class _TripleCollector(Graph):
    """A graph that only lists its triples in the order of the file, without a store's indexes."""

    def __init__(self) -> None:
        super().__init__(bind_namespaces="none")
        self.found: list[Triple] = []

    def add(self, triple: tuple[Node, Node, Node]) -> Self:
        subject, predicate, value = triple
        tag = None
        if type(value) is Literal:
            tag = f"@{value.language}" if value.language else str(value.datatype or "")
        self.found.append((_plain(subject), str(predicate), _plain(value), tag))
        return self


def read_rdf(data: bytes, path: StrPath, base: str) -> list[Triple]:
    """The triples of a file's content. Relative IRIs are resolved against `base`."""
    name = "RDF/XML" if _XML.match(data) else "JSON-LD" if _JSON.match(data) else "Turtle"
    graph = _TripleCollector()
    try:
        if name == "RDF/XML":
            _check_xml(data, path)
            graph.parse(data=data, format="xml", publicID=base)
        elif name == "JSON-LD":
            to_rdf(_self_contained(decode_utf8(data, path), path), graph, base, version=1.1)
        else:
            graph.parse(data=decode_utf8(data, path) + "\n", format="turtle", publicID=base)
    except RuledslError:
        raise
    except BadSyntax as error:
        cause = re.search(r"Bad syntax \((.*)\) at \^", str(error))
        why = cause[1] if cause else "bad syntax"
        line = min(error.lines + 1, data.count(b"\n") + 1)
        hint = "an ontology is Turtle, RDF/XML, JSON-LD or OBO"
        raise RuledslError(f"this is not valid Turtle: {why}", path, line, hint) from None
    except Exception as error:  # RDFLib's parsers fail with IndexError, AssertionError and more.
        why = "it ends in mid-statement" if isinstance(error, IndexError) else str(error).split("\n")[0]
        raise RuledslError(f"this is not valid {name}: {why[:200]}", path) from None
    return graph.found


def as_turtle(triples: Iterable[Triple], **prefixes: str) -> str:
    def node(text: str, tag: str | None = None) -> Node:
        if tag is None:
            return BNode(text.removeprefix(BLANK)) if text.startswith(BLANK) else URIRef(text)
        return Literal(text, tag[1:]) if tag.startswith("@") else Literal(text, datatype=tag or None)

    graph = Graph()
    for prefix, iri in prefixes.items():
        graph.bind(prefix, iri)
    for subject, predicate, value, tag in triples:
        graph.add((node(subject), node(predicate), node(value, tag)))
    return graph.serialize(format="turtle") if len(graph) else ""


def _self_contained(text: str, path: StrPath) -> Any:
    """A JSON-LD document, unless it names a context that RDFLib would fetch."""

    def checked(members: dict[str, Any]) -> dict[str, Any]:
        contexts = members.get("@context")
        contexts = contexts if isinstance(contexts, list) else [contexts]
        if "@import" in members or not all(isinstance(each, dict | None) for each in contexts):
            hint = "write the context into the file, or save the ontology as Turtle"
            raise RuledslError("an external @context is never read", path, hint=hint)
        return members

    return json.loads(text, object_hook=checked)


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
