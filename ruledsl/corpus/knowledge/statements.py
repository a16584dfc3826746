"""The triples of an ontology's files and of the local files that they import."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote
from xml.parsers import expat

import polars as pl
from polars import col

from ruledsl import limits
from ruledsl.compiler.loading import ONTOLOGIES
from ruledsl.corpus.knowledge.obo import is_obo, read_obo
from ruledsl.corpus.knowledge.table_cache import keep_tables, recall_tables
from ruledsl.corpus.knowledge.vocabularies import LEARN, OWL, RDF
from ruledsl.errors import LimitError, RuledslError
from ruledsl.files import StrPath, os_errors

_COLUMNS = dict.fromkeys(("subject", "predicate", "object", "tag"), pl.String)  # of a `Triple`
CATALOG = "catalog-v001.xml"


def _content(path: StrPath) -> bytes:
    with os_errors(path), Path(path).open("rb") as stream:
        data = stream.read(limits.ONTOLOGY_BYTES + 1)
    if len(data) > limits.ONTOLOGY_BYTES:
        raise LimitError(f"an ontology's file may have at most {limits.ONTOLOGY_BYTES:,} bytes", path)
    return data


def _triples(path: StrPath) -> tuple[pl.DataFrame, str]:
    """A file's triples, and their key: its content, and also its place if it has relative IRIs."""
    data, base = _content(path), Path(path).resolve().as_uri()
    digest = sha256(data).hexdigest()
    for key in digest, digest + base:
        if kept := recall_tables(key):
            return kept["triples"], key
    if is_obo(data, path):
        found = read_obo(data, path, base)
    else:
        from ruledsl.corpus.knowledge.rdf import read_rdf

        found = read_rdf(data, path, base)
    try:
        triples = pl.DataFrame([*map(list, zip(*found, strict=True))] or None, _COLUMNS, orient="col")
    except UnicodeError:
        raise RuledslError("an escape here is half of a surrogate pair, not a character", path) from None
    key = digest + base * triples.select(pl.any_horizontal(pl.all().str.starts_with("file:")).any()).item()
    keep_tables(key, {"triples": triples})
    return triples, key


def _catalog(folder: Path) -> dict[str, str]:
    """The files that stand for IRIs, by the XML catalog that Protégé and ROBOT keep beside an ontology."""
    entries: dict[str, str] = {}
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda _, each: entries.update({each.get("name", ""): each.get("uri", "")})
    with suppress(expat.ExpatError, LookupError, ValueError):
        if os.path.isfile(path := folder / CATALOG):  # noqa: PTH113
            parser.Parse(_content(path), True)
    return entries


def _local_copy(iri: str, importer: Path) -> Path:
    """The file for an import: the one that the catalog or the IRI names, or one of that name nearby."""
    folder = importer.parent
    address = _catalog(folder).get(iri, iri)
    path = unquote(re.sub(r"^file:(?://(?=/))?|[?#].*", "", address))
    # A path that starts with two slashes is on another machine, to Windows.
    is_local = not re.match(r"\w\w+:|[/\\]{2}", path)
    name = path.replace("\\", "/").rstrip("/").rpartition("/")[2]
    names = [name, *(stem + suffix for stem in (name, name.rpartition(".")[0]) for suffix in ONTOLOGIES)]
    nearby = [place / each for place in (folder, folder / "imports") for each in names]
    for each in [folder / path] * is_local + nearby:
        # Unlike the method, this function is false for a name that is too long.
        is_file = os.path.isfile(each)  # noqa: PTH113
        if is_file and each.resolve().suffix.lower() in ONTOLOGIES and not each.samefile(importer):
            return each
    raise RuledslError("nothing is downloaded, so save it beside the file that imports it")


def _objects(triples: pl.DataFrame, predicate: str) -> list[str]:
    return triples.filter(col("tag").is_null(), predicate=predicate)["object"].to_list()


class Statements:
    """The triples of some files, by predicate and subject.

    `with_sources` also imports the files that a knowledge base was learned from.
    """

    def __init__(self, paths: Sequence[StrPath], with_sources: bool = False) -> None:
        self._links = [OWL.imports, *[LEARN.ontology] * with_sources]
        self.imported: dict[str, Path] = {}  # the file that was found for each import
        self.files: dict[str, pl.DataFrame] = {}
        self.key = ""  # equal for the same triples
        self._index: dict[tuple[str, bool], dict[str, list[str]]] = {}
        self._loaded: set[str] = set()  # the IRIs of the files, and those that they give themselves
        imports = [each for path in paths for each in self._add(path)]
        failures: dict[str, str] = {}
        for iri, importer in imports:
            if iri.rstrip("#/") in self._loaded or iri in failures:
                continue
            try:
                imports += self._add(path := _local_copy(iri, importer))
                self.imported[iri] = path
                self._loaded.add(iri.rstrip("#/"))
            except RuledslError as error:
                failures[iri] = str(error).partition("\n")[0]
        # The imports that were not read, each with the reason.
        self.missing = {iri: why for iri, why in failures.items() if iri.rstrip("#/") not in self._loaded}
        self.triples = pl.concat(self.files.values())

    def _add(self, path: StrPath) -> list[tuple[str, Path]]:
        """Read a file, unless it has been read, and give its imports."""
        with os_errors(path):
            if (place := Path(os.path.realpath(path)).as_uri()) in self._loaded:
                return []
        triples, key = _triples(path)
        self.files[str(path)] = triples
        self.key += f"[{key}]"
        own = triples.filter(predicate=RDF.type, object=OWL.Ontology)["subject"]
        self._loaded |= {iri.rstrip("#/") for iri in (place, *own, *_objects(triples, OWL.versionIRI))}
        return [(iri, Path(path)) for iri in triples.filter(col("predicate").is_in(self._links))["object"]]

    def of(self, predicate: str, literal: bool = False) -> dict[str, list[str]]:
        """Each subject's values: the nodes, or else the literals' texts."""
        if (predicate, literal) not in self._index:
            found = self._index[predicate, literal] = {}
            rows = self.triples.filter(col("tag").is_not_null() == literal, predicate=predicate)
            for subject, value in zip(rows["subject"].to_list(), rows["object"].to_list(), strict=True):
                found.setdefault(subject, []).append(value)
        return self._index[predicate, literal]

    def values(self, subject: str, *predicates: str) -> list[str]:
        return [value for each in predicates for value in self.of(each).get(subject, ())]

    def texts(self, subject: str, predicate: str) -> list[str]:
        return self.of(predicate, literal=True).get(subject, [])

    def pairs(self, *predicates: str) -> Iterator[tuple[str, str]]:
        return ((s, value) for each in predicates for s, values in self.of(each).items() for value in values)

    def members(self, subject: str, *predicates: str) -> list[str]:
        """The items of the RDF lists that are a subject's values."""
        items, seen, cells = [], set(), self.values(subject, *predicates)
        while cells:
            if (cell := cells.pop()) not in seen:
                seen.add(cell)
                items += self.values(cell, RDF.first)
                cells += self.values(cell, RDF.rest)
        return items
