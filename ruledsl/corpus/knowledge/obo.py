"""Reading an OBO file as the triples of its published OWL form, as far as `learn` uses them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ruledsl.corpus.knowledge.vocabularies import BLANK, OBO, OBO_IN_OWL, OWL, RDF, RDFS, XSD
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath, decode_utf8

if TYPE_CHECKING:
    from ruledsl.corpus.knowledge.rdf import Triple

_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|![^\n]*+)*+(?:format-version:|\[Term\]|\[Typedef\])")
_STANZAS = {"[Term]": OWL.Class, "[Typedef]": OWL.ObjectProperty, "[Instance]": OWL.NamedIndividual}
# The tags whose value is an id.
_LINKS = {
    "is_a": RDFS.subClassOf,
    "intersection_of": RDFS.subClassOf,
    "equivalent_to": OWL.equivalentClass,
    "disjoint_from": OWL.disjointWith,
    "replaced_by": OBO.IAO_0100001,
    "domain": RDFS.domain,
    "range": RDFS.range,
    "inverse_of": OWL.inverseOf,
    "instance_of": RDF.type,
}
_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(EXACT|NARROW|BROAD|RELATED)?')


def is_obo(data: bytes, path: StrPath) -> bool:
    return str(path).lower().endswith(".obo") or bool(_OPENING.match(data))


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: " " if found[1] in "ntW" else found[1], text)


class _OboReader:
    """The state of reading one file: its header's id spaces, and the current stanza."""

    def __init__(self, base: str) -> None:
        self.base, self.spaces = base, {"xsd": XSD.namespace, "owl": OWL.namespace}
        self.unprefixed = f"{base}#"
        self.kind: str | None = OWL.Ontology
        self.subject = base

    def iri(self, name: str) -> str:
        space, colon, local = _unescaped(name).partition(":")
        if local.startswith("//"):
            return space + colon + local
        return (
            self.spaces.get(space, f"{OBO.namespace}{space}_") + local if colon else self.unprefixed + space
        )

    def header(self, tag: str, words: list[str]) -> Iterator[Triple]:
        if tag == "idspace" and words[1:]:
            self.spaces[words[0]] = words[1]
        elif tag == "ontology":
            self.unprefixed = f"{OBO.namespace}{words[0]}#"
            yield f"{OBO.namespace}{words[0]}.owl", RDF.type, OWL.Ontology, None
        elif tag == "import":
            yield self.base, OWL.imports, words[0], None

    def clause(self, tag: str, value: str, line: int) -> Iterator[Triple]:
        subject, words = self.subject, value.split()
        if not words or self.kind is None:
            return
        if self.kind == OWL.Ontology:
            yield from self.header(tag, words)
        elif tag == "id":
            self.subject = self.iri(words[0])
            yield self.subject, RDF.type, self.kind, None
        elif not subject:
            raise ValueError("a stanza must start with its `id`")
        elif tag == "name":
            yield subject, RDFS.label, _unescaped(value), ""
        elif tag.endswith("synonym"):
            if not (found := _SYNONYM.match(value)):
                raise ValueError("a synonym must be in double quotes")
            scope = found[2] or tag.rpartition("_")[0] or "related"
            yield subject, f"{OBO_IN_OWL.namespace}has{scope.title()}Synonym", _unescaped(found[1]), ""
        elif (tag, value) == ("is_obsolete", "true"):
            yield subject, OWL.deprecated, value, XSD.boolean
        elif (tag, value) == ("is_functional", "true"):
            yield subject, RDF.type, OWL.FunctionalProperty, None
        elif tag in ("relationship", "intersection_of") and words[1:]:
            if self.kind == OWL.NamedIndividual:
                yield subject, self.iri(words[0]), self.iri(words[1]), None
            else:
                yield f"{BLANK}{self.base}#{line}", RDF.type, OWL.Restriction, None
        elif self.kind == OWL.ObjectProperty and tag not in ("domain", "range", "inverse_of"):
            if tag == "is_a":
                yield subject, RDFS.subPropertyOf, self.iri(words[0]), None
        elif tag == "union_of":
            yield self.iri(words[0]), RDFS.subClassOf, subject, None
        elif tag in _LINKS:
            yield subject, _LINKS[tag], self.iri(words[0]), None


def read_obo(data: bytes, path: StrPath, base: str) -> list[Triple]:
    from obonet.read import parse_tag_line

    reader = _OboReader(base)
    triples: list[Triple] = []
    for number, written in enumerate(re.split(r"\r\n?|\n", decode_utf8(data, path)), 1):
        if (line := " ".join(written.split())).startswith("["):
            reader.kind, reader.subject = _STANZAS.get(line.split()[0]), ""
        elif line and not line.startswith(("!", "def:", "xref:")):
            try:
                if ":" not in line[1:]:
                    raise ValueError("a line must be `tag: value`")
                clause = parse_tag_line(line)
                # obonet takes a `!` inside a quoted synonym for the start of a comment.
                value = line.partition(":")[2].strip() if "synonym" in clause.tag else clause.value
                triples += reader.clause(clause.tag, value or "", number)
            except ValueError as error:
                raise RuledslError(f"this is not valid OBO: {error}", path, number) from None
    return triples
