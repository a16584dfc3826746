"""An ontology's classes, properties, instances and labels, read from RDFS and OWL into tables."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, product

import polars as pl
from rdflib import OWL, RDF, RDFS, SKOS, Literal, URIRef
from rdflib.term import Node

from ruledsl.errors import RuledslError
from ruledsl.files import StrPath
from ruledsl.ontology.knowledge.hierarchy import THING, TOP, Hierarchy, local_name
from ruledsl.ontology.knowledge.rdf import Statements

LITERAL = -1  # in place of a class, as the range of a property whose values are data

_BUILT_IN = (str(RDF), str(RDFS), str(OWL), "http://www.w3.org/2001/XMLSchema#")
_TOPS = {OWL.Thing, RDFS.Resource}
_PROPERTY_TYPES = {RDF.Property, OWL.ObjectProperty, OWL.DatatypeProperty, OWL.FunctionalProperty}
_SIDES: dict[Node, Node] = {RDFS.domain: RDFS.range, RDFS.range: RDFS.domain}  # each with its opposite


def table(rows: Iterable[Sequence[object]], **schema: type[pl.DataType]) -> pl.DataFrame:
    """A table of the distinct rows, in their order."""
    return pl.DataFrame(list(dict.fromkeys(rows)), schema, orient="row")


def spaced(text: str) -> str:
    """A name or label in NFC, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _is_user_iri(node: Node) -> bool:
    """Whether a node is named, and not by RDF's own vocabularies."""
    return isinstance(node, URIRef) and not str(node).startswith(_BUILT_IN)


class Knowledge:
    """An ontology with its known instances. Properties and instances go by their IRIs."""

    def __init__(self, paths: Sequence[StrPath]) -> None:
        self.statements = rdf = Statements(paths)
        typed = list(rdf.pairs(RDF.type))
        self._datatypes = {node for node, kind in typed if kind == RDFS.Datatype}
        self._properties = [
            node
            for node in dict.fromkeys(
                chain((node for node, kind in typed if kind in _PROPERTY_TYPES), *map(rdf.of, _SIDES))
            )
            if _is_user_iri(node)
        ]
        self._canonical = self._equivalents()
        parents = self._parents(typed)
        if not parents:
            hint = "declare classes with rdfs:Class, owl:Class or rdfs:subClassOf"
            raise RuledslError("the ontology has no classes", paths[0], hint=hint)
        self.hierarchy = Hierarchy(parents, ", ".join(f for f, t in rdf.files.items() if _has_parents(t)))
        # Every name of a class, with those of equivalent classes.
        self.classes = self.hierarchy.index | {str(RDFS.Resource): TOP}
        self.classes |= {iri: self.classes[main] for iri, main in self._canonical.items()}
        self.types = table(
            (
                (str(node), self.classes.get(str(kind), TOP))
                for node, kind in typed
                if _is_user_iri(node) and (str(kind) in self.classes or kind == OWL.NamedIndividual)
                if str(node) not in self.classes
            ),
            iri=pl.String,
            type=pl.Int64,
        )

    def _equivalents(self) -> dict[str, str]:
        """The canonical IRI of each class that is equivalent to others."""
        groups: dict[Node, set[Node]] = {}
        for pair in self.statements.pairs(OWL.equivalentClass):
            if all(map(_is_user_iri, pair)):
                small, large = sorted((groups.setdefault(each, {each}) for each in pair), key=len)
                large |= small
                groups.update(dict.fromkeys(small, large))
        described = self.statements.of(RDF.type).keys() | self.statements.of(RDFS.subClassOf).keys()
        unique = {id(group): group for group in groups.values()}.values()
        mains = [(min(group & described or group, key=str), group) for group in unique]
        return {str(each): str(main) for main, group in mains for each in group}

    def _parents(self, typed: list[tuple[Node, Node]]) -> dict[str, set[str]]:
        rdf = self.statements
        edges = list(rdf.pairs(RDFS.subClassOf))
        # A class that is defined as an intersection lies in each part.
        edges += [
            (node, part)
            for node, definition in [*edges, *rdf.pairs(OWL.equivalentClass)]
            for part in rdf.members(definition, OWL.intersectionOf)
        ]
        constraints = (self._constraint(node, side) for node in self._properties for side in _SIDES)
        named = chain(
            (node if kind in (RDFS.Class, OWL.Class) else kind for node, kind in typed),
            *edges,
            *constraints,
        )
        iris = {str(node) for node in set(named) - self._datatypes if _is_user_iri(node)}
        iris.update(self._canonical)
        parents: dict[str, set[str]] = {self._canonical.get(iri, iri): set() for iri in iris}
        for child, parent in ((str(child), str(parent)) for child, parent in edges):
            if child in iris and parent in iris:
                parents[self._canonical.get(child, child)].add(self._canonical.get(parent, parent))
        return parents

    def _constraint(self, node: Node, side: Node) -> list[Node]:
        """A property's domain or range, or else that of its inverse or of the nearest property above it."""
        rdf, waiting = self.statements, [(node, side)]
        for each, end in waiting:
            if stated := rdf.values(each, end):
                return [part for one in stated for part in rdf.members(one, OWL.unionOf) or [one]]
            further = [(parent, end) for parent in rdf.values(each, RDFS.subPropertyOf)]
            further += [(other, _SIDES[end]) for other in self._inverses.get(each, ())]
            waiting += [step for step in further if step not in waiting]
        return []

    @cached_property
    def _inverses(self) -> dict[Node, list[Node]]:
        inverses: dict[Node, list[Node]] = {}
        for one, other in self.statements.pairs(OWL.inverseOf):
            inverses.setdefault(one, []).append(other)
            inverses.setdefault(other, []).append(one)
        return inverses

    def _allowed(self, node: Node, side: Node) -> list[int]:
        """The classes that a property's domain or range allows, or LITERAL."""
        stated = self._constraint(node, side)
        if side == RDFS.range and (
            OWL.DatatypeProperty in self.statements.values(node, RDF.type)
            or any(
                each in self._datatypes or (each not in _TOPS and str(each).startswith(_BUILT_IN))
                for each in stated
            )
        ):
            return [LITERAL]
        found = {self.classes.get(str(each), TOP) for each in stated} or {TOP}
        if len(self.statements.values(node, side)) > 1:
            # Several constraints hold at once, so one that lies above another adds nothing.
            found -= {above for each in found for above in self.hierarchy.distances[each] if above != each}
        return sorted(found)

    def _labels(self, iri: str, camel_case: bool) -> list[tuple[str, bool]]:
        """Each label, and whether it is a main one. Without a main label, the IRI's last part is one."""
        main, other = (
            [
                str(text)
                for kind in kinds
                for text in self.statements.values(URIRef(iri), kind)
                if isinstance(text, Literal)
            ]
            for kinds in ((RDFS.label, SKOS.prefLabel), (SKOS.altLabel,))
        )
        name = local_name(iri).replace("_", " ")
        main = main or [re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name) if camel_case else name]
        return [(spaced(text), texts is main) for texts in (main, other) for text in texts if text.strip()]

    @cached_property
    def class_labels(self) -> pl.DataFrame:
        rows = (
            (text.lower(), index)
            for iri, index in self.classes.items()
            if index != TOP and iri != THING
            for text, _ in self._labels(iri, camel_case=True)
        )
        return table(rows, label=pl.String, reading=pl.Int64)

    @cached_property
    def class_nouns(self) -> frozenset[str]:
        """The words that a class's label ends in."""
        return frozenset(label.split()[-1] for label in self.class_labels["label"])

    @cached_property
    def properties(self) -> pl.DataFrame:
        """A row for each property and each pair of a class that it may start from and end in."""
        rows = (
            (str(node), *ends, OWL.FunctionalProperty in self.statements.values(node, RDF.type))
            for node in self._properties
            for ends in product(*(self._allowed(node, side) for side in _SIDES))
        )
        return table(rows, property=pl.String, domain=pl.Int64, range=pl.Int64, functional=pl.Boolean)

    @cached_property
    def property_labels(self) -> pl.DataFrame:
        rows = (
            (text.lower(), str(node), main)
            for node in self._properties
            for text, main in self._labels(str(node), camel_case=True)
        )
        labels = table(rows, label=pl.String, property=pl.String, main=pl.Boolean)
        return labels.unique(["label", "property"], keep="first", maintain_order=True)

    @cached_property
    def instance_labels(self) -> pl.DataFrame:
        iris = self.types["iri"].unique(maintain_order=True)
        return table(
            ((iri, text) for iri in iris for text, _ in self._labels(iri, camel_case=False)),
            iri=pl.String,
            name=pl.String,
        )

    @cached_property
    def facts(self) -> pl.DataFrame:
        rows = (
            (str(subject), str(node), str(value))
            for node in self._properties
            for subject, value in self.statements.pairs(node)
            if isinstance(subject, URIRef) and isinstance(value, URIRef)
        )
        return table(rows, subject=pl.String, property=pl.String, object=pl.String)


def _has_parents(triples: Iterable[tuple[Node, Node, Node]]) -> bool:
    wanted = RDFS.subClassOf
    return any(predicate == wanted for _, predicate, _ in triples)
