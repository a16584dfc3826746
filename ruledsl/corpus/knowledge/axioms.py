"""What the triples of RDFS, OWL, SKOS and schema.org say of classes, properties and instances."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, product

import polars as pl
from polars import col
from scipy.sparse.csgraph import connected_components

from ruledsl.corpus.knowledge.hierarchy import TOP, Hierarchy, ancestry, sparse
from ruledsl.corpus.knowledge.labels import label_table
from ruledsl.corpus.knowledge.statements import Statements
from ruledsl.corpus.knowledge.vocabularies import (
    BLANK,
    BUILT_IN,
    DCAM,
    OBO,
    OBO_IN_OWL,
    OWL,
    RDF,
    RDFS,
    SKOS,
    is_user_iri,
    schema_org,
)
from ruledsl.errors import RuledslError

LITERAL = -1  # in place of a class, as the range of a property whose values are data

Edge = tuple[str, str]  # a class and its parent

_ANYTHING = {OWL.Thing, RDFS.Resource, SKOS.Concept}
_CLASS_TYPES = {RDFS.Class, OWL.Class}
_PROPERTY_TYPES = {RDF.Property} | {
    f"{OWL.namespace}{kind}Property"
    for kind in ("Object", "Datatype", "Functional", "InverseFunctional", "Transitive", "Symmetric")
}
_DATATYPES = {RDFS.Datatype, *schema_org("DataType")}
_OPPOSITE = {RDFS.domain: RDFS.range, RDFS.range: RDFS.domain}
# Unlike a domain or a range, these give alternatives.
_INCLUDES = {
    RDFS.domain: (*schema_org("domainIncludes"), DCAM.domainIncludes),
    RDFS.range: (*schema_org("rangeIncludes"), DCAM.rangeIncludes),
}
_SUPERSEDED = schema_org("supersededBy")
_UNIONS = OWL.unionOf, OWL.disjointUnionOf
# Axioms that `learn` has no use for, by their predicate or their type.
_UNUSED = {
    OWL.Restriction: "restrictions",
    **dict.fromkeys((OWL.disjointWith, OWL.AllDisjointClasses, OWL.complementOf), "disjointness axioms"),
    OWL.oneOf: "enumerations",
    OWL.propertyChainAxiom: "property chains",
    OWL.sameAs: "owl:sameAs links",
    SKOS.related: "skos:related links",
    **dict.fromkeys((SKOS.exactMatch, SKOS.closeMatch, SKOS.broadMatch, SKOS.narrowMatch), "SKOS mappings"),
    OBO_IN_OWL.hasBroadSynonym: "broad synonyms",
}


def table(rows: Iterable[Sequence[object]], **schema: type[pl.DataType]) -> pl.DataFrame:
    """A table of the distinct rows, in their order."""
    return pl.DataFrame(list(dict.fromkeys(rows)), schema, orient="row")


def _reached(starts: Iterable[str], steps: Iterable[Edge]) -> set[str]:
    """Some nodes, and all that steps lead to from them."""
    further: dict[str, list[str]] = {}
    for start, end in steps:
        further.setdefault(start, []).append(end)
    found, waiting = set(), list(starts)
    while waiting:
        found.add(each := waiting.pop())
        waiting += further.pop(each, ())
    return found


def _cycles(edges: Sequence[Edge]) -> list[list[str]]:
    """The groups of classes that each lie in all the others."""
    index: dict[str, int] = {}
    ends = [index.setdefault(node, len(index)) for node in chain.from_iterable(edges)]
    if not ends:
        return []
    graph = sparse(ends[::2], ends[1::2], 1, (len(index), len(index)))
    parts = pl.DataFrame({"iri": list(index), "part": connected_components(graph, connection="strong")[1]})
    return sorted(parts.filter(col("part").is_duplicated()).group_by("part").agg("iri")["iri"].to_list())


class Axioms:
    """One reading of an ontology's triples, which gives its tables."""

    def __init__(self, rdf: Statements) -> None:
        self.rdf, self.typed = rdf, list(rdf.pairs(RDF.type))
        downwards = [(parent, child) for child, parent in rdf.pairs(RDFS.subClassOf)]
        self.datatypes = _reached([*_DATATYPES, *self._of_type(_DATATYPES)], downwards)
        self.concept_types = _reached([SKOS.Concept], downwards)
        self.obsolete = {
            *(node for node, texts in rdf.of(OWL.deprecated, True).items() if {"true", "1"} & {*texts}),
            *self._of_type({OWL.DeprecatedClass, OWL.DeprecatedProperty}),
            *(node for node, _ in rdf.pairs(*_SUPERSEDED)),
            *(child for parent, child in downwards if parent == OBO_IN_OWL.ObsoleteClass),
        }
        described = map(rdf.of, chain(_OPPOSITE, *_INCLUDES.values()))
        self.properties = [
            node
            for node in dict.fromkeys(chain(self._of_type(_PROPERTY_TYPES), *described))
            if is_user_iri(node) and node not in self.obsolete
        ]
        self.inverses: dict[str, list[str]] = {}
        for one, other in rdf.pairs(OWL.inverseOf, *schema_org("inverseOf")):
            self.inverses.setdefault(one, []).append(other)
            self.inverses.setdefault(other, []).append(one)

    def _of_type(self, kinds: set[str]) -> list[str]:
        return [node for node, kind in self.typed if kind in kinds]

    def _thesaurus(self) -> tuple[set[str], list[Edge]]:
        """SKOS concepts, which count as classes, and their links. An instance of another class stays one."""
        rdf = self.rdf
        edges = [*rdf.pairs(SKOS.broader, SKOS.broaderTransitive)]
        edges += [(low, high) for high, low in rdf.pairs(SKOS.narrower, SKOS.narrowerTransitive)]
        kinds = set(self._of_type(_CLASS_TYPES)) - self.concept_types
        instances = set(self._of_type(set(filter(is_user_iri, kinds))))
        concepts = {*self._of_type(self.concept_types), *({*chain.from_iterable(edges)} - instances)}
        return concepts, [edge for edge in edges if concepts.issuperset(edge)]

    def _subclasses(self) -> list[Edge]:
        """The stated edges, and those that follow from unions and intersections, however nested."""
        rdf = self.rdf
        edges = [*rdf.pairs(RDFS.subClassOf), *rdf.pairs(OWL.equivalentClass)]
        edges += [(other, one) for one, other in rdf.pairs(OWL.equivalentClass)]
        edges += [
            (n, part) for n in rdf.of(OWL.intersectionOf) for part in rdf.members(n, OWL.intersectionOf)
        ]
        edges += [(part, n) for union in _UNIONS for n in rdf.of(union) for part in rdf.members(n, union)]
        return edges

    def _parents(self) -> tuple[dict[str, set[str]], set[str]]:
        """Each class's parents, and the obsolete classes."""
        concepts, broader = self._thesaurus()
        edges = self._subclasses() + broader
        constraints = (self._constraint(node, side) for node in self.properties for side in _OPPOSITE)
        typed = (node if kind in _CLASS_TYPES else kind for node, kind in self.typed)
        named = {*typed, *chain.from_iterable(chain(edges, constraints))} | concepts
        named = set(filter(is_user_iri, named - self.datatypes - self.concept_types))
        parents: dict[str, set[str]] = {iri: set() for iri in named - self.obsolete}
        above: dict[str, list[str]] = {}
        for child, parent in edges:
            above.setdefault(child, []).append(parent)
        for iri, found in parents.items():
            # An edge leads on through a class that has no name or is obsolete.
            waiting, seen = list(above.get(iri, ())), set()
            for each in waiting:
                if each in parents:
                    found.add(each)
                elif each not in seen:
                    seen.add(each)
                    waiting += above.get(each, ())
        return parents, named & self.obsolete

    def _merged(self, parents: dict[str, set[str]]) -> dict[str, str]:
        """The IRI that stands for each class that is equivalent to others: a well-described one."""
        facets = [self.rdf.of(RDFS.label, True), self.rdf.of(RDFS.subClassOf), self.rdf.of(RDF.type)]
        groups = _cycles([(iri, parent) for iri, found in parents.items() for parent in found])
        mains = [min(group, key=lambda iri: ([iri not in f for f in facets], iri)) for group in groups]
        return {each: main for main, group in zip(mains, groups, strict=True) for each in group}

    def _constraint(self, node: str, side: str) -> list[str]:
        """A property's domain or range, or else that of its inverse or of the nearest property above it."""
        rdf, waiting = self.rdf, [(node, side)]
        for each, end in waiting:
            if stated := rdf.values(each, end, *_INCLUDES[end]):
                return [part for one in stated for part in _anonymous_union(rdf, one) or [one]]
            further = [(parent, end) for parent in rdf.values(each, RDFS.subPropertyOf)]
            further += [(other, _OPPOSITE[end]) for other in self.inverses.get(each, ())]
            waiting += [step for step in further if step not in waiting]
        return []

    def _allowed(self, node: str, side: str, classes: dict[str, int], hierarchy: Hierarchy) -> list[int]:
        """The classes that a property's domain or range allows, and LITERAL if it allows data."""
        is_range = side == RDFS.range
        if is_range and OWL.DatatypeProperty in self.rdf.values(node, RDF.type):
            return [LITERAL]
        found = {
            LITERAL
            if is_range and (each in self.datatypes or (each not in _ANYTHING and each.startswith(BUILT_IN)))
            else classes.get(each, TOP)
            for each in self._constraint(node, side)
        }
        if len(self.rdf.values(node, side)) > 1:
            # Several constraints hold at once, so one that lies above another adds nothing.
            found -= {up for each in found - {LITERAL} for up in hierarchy.distances(each) if up != each}
        return sorted(found) or [TOP]

    def _passed_over(self, obsolete: set[str]) -> pl.DataFrame:
        kinds = pl.when(predicate=RDF.type).then("object").otherwise("predicate")
        counts = Counter({"obsolete classes": len(obsolete)})
        found = dict(self.rdf.triples.group_by(kinds).len().iter_rows())
        for iri, what in _UNUSED.items():
            counts[what] += found.get(iri, 0)
        return table((+counts).items(), what=pl.String, count=pl.Int64)

    def tables(self) -> dict[str, pl.DataFrame]:
        rdf = self.rdf
        stated, obsolete = self._parents()
        if not stated:
            hint = "declare classes with rdfs:Class, owl:Class, rdfs:subClassOf or skos:Concept"
            raise RuledslError("the ontology has no classes", next(iter(rdf.files)), hint=hint)
        main = self._merged(stated)
        parents: dict[str, set[str]] = {}
        for iri, found in stated.items():
            parents.setdefault(main.get(iri, iri), set()).update(main.get(each, each) for each in found)
        iris, ancestors = ancestry(parents, ", ".join(rdf.files))
        hierarchy = Hierarchy(iris, ancestors)
        classes = hierarchy.index | {iri: hierarchy.index[main[iri]] for iri in sorted(main)}
        labelled = [*classes][1:]
        # What is typed with an obsolete class belongs to its successor.
        successors = rdf.pairs(OBO.IAO_0100001, *_SUPERSEDED)
        classes |= {old: classes[new] for old, new in successors if old in obsolete and new in classes}
        classes[RDFS.Resource] = TOP
        types = [
            (node, classes.get(kind, TOP))
            for node, kind in self.typed
            if kind in classes or kind in obsolete or kind == OWL.NamedIndividual
            if is_user_iri(node) and node not in classes and node not in self.obsolete
        ]
        roles = (
            (node, *ends, OWL.FunctionalProperty in rdf.values(node, RDF.type))
            for node in self.properties
            for ends in product(*(self._allowed(node, side, classes, hierarchy) for side in _OPPOSITE))
        )
        is_named = ~pl.any_horizontal(col("subject", "object").str.starts_with(BLANK))
        facts = rdf.triples.filter(col("predicate").is_in(self.properties), col("tag").is_null(), is_named)
        subclass = [*rdf.pairs(RDFS.subClassOf, SKOS.broader)] if main else []
        circles = ((each,) for each in _cycles([edge for edge in subclass if edge[0] in main]))
        return {
            "classes": pl.DataFrame({"iri": list(classes), "class": list(classes.values())}),
            "ancestors": ancestors,
            "types": table(types, iri=pl.String, type=pl.Int64),
            "properties": table(
                roles, property=pl.String, domain=pl.Int64, range=pl.Int64, functional=pl.Boolean
            ),
            "facts": facts.select("subject", col("predicate").alias("property"), "object").unique(
                maintain_order=True
            ),
            "class labels": label_table(rdf, labelled, camel_case=True),
            "property labels": label_table(rdf, self.properties, camel_case=True),
            "instance labels": label_table(rdf, [*dict(types)], camel_case=False),
            "passed over": self._passed_over(obsolete),
            "cycles": pl.DataFrame(list(circles), {"iris": pl.List(pl.String)}, orient="row"),
        }


def _anonymous_union(rdf: Statements, node: str) -> list[str]:
    return rdf.members(node, OWL.unionOf) if node.startswith(BLANK) else []
