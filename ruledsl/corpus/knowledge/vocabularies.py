"""The IRIs of the vocabularies that ontologies are written in. A node is a plain string."""

from __future__ import annotations

from urllib.parse import unquote


class Prefix:
    """A namespace, whose attributes are its IRIs."""

    def __init__(self, namespace: str) -> None:
        self.namespace = namespace

    def __getattr__(self, name: str) -> str:
        return self.namespace + name


RDF = Prefix("http://www.w3.org/1999/02/22-rdf-syntax-ns#")
RDFS = Prefix("http://www.w3.org/2000/01/rdf-schema#")
OWL = Prefix("http://www.w3.org/2002/07/owl#")
XSD = Prefix("http://www.w3.org/2001/XMLSchema#")
SKOS = Prefix("http://www.w3.org/2004/02/skos/core#")
SKOSXL = Prefix("http://www.w3.org/2008/05/skos-xl#")
DCAM = Prefix("http://purl.org/dc/dcam/")
OBO = Prefix("http://purl.obolibrary.org/obo/")
OBO_IN_OWL = Prefix("http://www.geneontology.org/formats/oboInOwl#")
LEARN = Prefix("urn:ruledsl:learn#")  # of the knowledge bases that `learn` writes

BLANK = "_:"  # what a blank node starts with
BUILT_IN = tuple(each.namespace for each in (RDF, RDFS, OWL, XSD, SKOS, SKOSXL, OBO_IN_OWL))


def schema_org(name: str) -> tuple[str, str]:
    """A term of schema.org, which is published under two addresses."""
    return f"https://schema.org/{name}", f"http://schema.org/{name}"


def is_user_iri(node: str) -> bool:
    """Whether a node is named, and not by the vocabularies themselves."""
    return not node.startswith(BUILT_IN) and not node.startswith(BLANK)


def local_name(iri: str) -> str:
    """The last part of an IRI.

    >>> local_name("http://example.org/it#Laser%20printer")
    'Laser printer'
    """
    return unquote(iri.rstrip("#/").rpartition("/")[2].rpartition("#")[2].rpartition(":")[2])
