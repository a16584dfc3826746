"""An ontology's classes, properties, instances and labels, as tables."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl
from polars import col

from ruledsl.corpus.knowledge.axioms import Axioms
from ruledsl.corpus.knowledge.hierarchy import TOP, Hierarchy
from ruledsl.corpus.knowledge.labels import FROM_IRI, LOOSE, MAIN, in_language
from ruledsl.corpus.knowledge.statements import Statements
from ruledsl.corpus.knowledge.table_cache import keep_tables, recall_tables
from ruledsl.corpus.knowledge.vocabularies import local_name
from ruledsl.errors import RuledslWarning, abridged
from ruledsl.files import StrPath
from ruledsl.results import Json

_LABEL = col("text").str.to_lowercase().alias("label")
_IS_MAIN = col("rank").is_in([MAIN, FROM_IRI])


def _stated(labels: pl.DataFrame) -> pl.DataFrame:
    """The labels that the files give. One that was also split into words counts once."""
    stated = labels.filter(col("rank") < FROM_IRI)
    return stated.with_columns(col("text").str.replace_all("[ _]", "")).unique()


def _readable(iris: Sequence[str], names: Sequence[str], labels: pl.DataFrame) -> dict[str, str]:
    """The names to show. An id, which is a local name with a digit, gives way to the main label."""
    ids = labels.filter(col("iri").str.contains(r"\d[^#/:]*[#/]?$"), rank=MAIN)
    words = dict(ids.unique("iri", keep="first").select("iri", "text").iter_rows())
    shown = [words.get(iri, name) for iri, name in zip(iris, names, strict=True)]
    count = Counter(shown)
    return {
        iri: f"{text} ({name})" if count[text] > 1 and text != name else text
        for iri, name, text in zip(iris, names, shown, strict=True)
    }


@dataclass(frozen=True, eq=False, repr=False)
class Knowledge:
    """An ontology with its known instances, in one language. Properties and instances go by their IRIs."""

    statements: Statements
    tables: dict[str, pl.DataFrame]
    hierarchy: Hierarchy
    language: str = "en"

    def __repr__(self) -> str:
        return f"<Knowledge of {len(self.hierarchy) - 1:,} classes>"

    def in_language(self, language: str) -> Knowledge:
        return self if language == self.language else replace(self, language=language)

    @property
    def types(self) -> pl.DataFrame:
        """Each instance's `iri` and `type`."""
        return self.tables["types"]

    @property
    def properties(self) -> pl.DataFrame:
        """A row for each `property` and each `domain` and `range` that it allows, and `functional`."""
        return self.tables["properties"]

    @property
    def facts(self) -> pl.DataFrame:
        """The `subject`, `property` and `object` of each statement between two named things."""
        return self.tables["facts"]

    @cached_property
    def classes(self) -> dict[str, int]:
        """Every IRI of a class, with those of equivalent classes and of obsolete ones that it replaced."""
        return dict(self.tables["classes"].iter_rows())

    @cached_property
    def class_words(self) -> pl.DataFrame:
        """The classes' labels as written, each with its `class`."""
        found = in_language(self.tables["class labels"], self.language)
        return found.join(self.tables["classes"], on="iri", maintain_order="left")

    @cached_property
    def class_labels(self) -> pl.DataFrame:
        """Each `label` in lower case, and its `reading`. A loose synonym yields to a class's own label."""
        found = self.class_words.select(_LABEL, reading="class", loose=col("rank") == LOOSE)
        own = found.filter(~col("loose"))["label"].implode()
        return (
            found.filter(~col("loose") | ~col("label").is_in(own)).drop("loose").unique(maintain_order=True)
        )

    @cached_property
    def class_nouns(self) -> frozenset[str]:
        """The words that a class's label ends in."""
        return frozenset(self.class_labels["label"].str.extract(r"(\S*)$"))

    @cached_property
    def property_labels(self) -> pl.DataFrame:
        """Each `label` in lower case, its `property`, and whether it is a `main` one."""
        found = in_language(self.tables["property labels"], self.language)
        found = found.select(_LABEL, property="iri", main=_IS_MAIN)
        # A clue has "topping" and "part of" where ontologies have hasTopping and isPartOf.
        bare = found.with_columns(col("label").str.replace("^(?:has|is) ", ""), main=False)
        return pl.concat([found, bare]).unique(["label", "property"], keep="first", maintain_order=True)

    @cached_property
    def instance_labels(self) -> pl.DataFrame:
        found = in_language(self.tables["instance labels"], self.language, names=True)
        return found.filter(col("rank") != LOOSE).select("iri", name="text").unique(maintain_order=True)

    @cached_property
    def class_names(self) -> dict[str, str]:
        """A distinct name to show for each class's IRI."""
        return _readable(self.hierarchy.iris, self.hierarchy.names, self._shown("class labels"))

    @cached_property
    def property_names(self) -> dict[str, str]:
        iris = self.properties["property"].unique().to_list()
        return _readable(iris, [*map(local_name, iris)], self._shown("property labels"))

    def _shown(self, labels: str) -> pl.DataFrame:
        """Labels to show. A foreign one says more than an id does."""
        return in_language(self.tables[labels], self.language, names=True)

    def summary(self) -> Json:
        """How much of each kind was read, and what was passed over."""
        kinds = "class labels", "property labels", "instance labels"
        labels = _stated(pl.concat(self.tables[kind] for kind in kinds))
        used = _stated(pl.concat(in_language(self.tables[k], self.language, k == kinds[-1]) for k in kinds))
        described = self.properties.group_by("property").agg((col("domain", "range") != TOP).any())
        read = {
            "classes": len(self.hierarchy) - 1,
            "labels": len(used),
            "properties": len(described),
            "domains": described["domain"].sum(),
            "ranges": described["range"].sum(),
            "instances": self.types["iri"].n_unique(),
            "facts": len(self.facts),
        }
        passed = dict(self.tables["passed over"].iter_rows())
        passed |= {"labels in other languages": len(labels) - len(used)} if len(labels) > len(used) else {}
        return {
            "files": list(self.statements.files),
            "language": self.language,
            "read": read,
            "passed_over": passed,
            "missing_imports": list(self.statements.missing),
        }


def read_knowledge(paths: Sequence[StrPath], with_sources: bool = False) -> Knowledge:
    """Read some files and their imports, or recall what the same content gave before."""
    rdf = Statements(paths, with_sources)
    for iri, why in rdf.missing.items():
        message = f"the import <{iri}> is missing: {why}"
        warnings.warn(message, RuledslWarning, stacklevel=3)
    if not (tables := recall_tables(rdf.key)):
        tables = Axioms(rdf).tables()
        keep_tables(rdf.key, tables)
    if cycles := [" = ".join(abridged([*map(local_name, each)], 5)) for each in tables["cycles"]["iris"]]:
        message = f"the hierarchy has a cycle, whose classes count as one: {'; '.join(abridged(cycles, 3))}"
        warnings.warn(message, RuledslWarning, stacklevel=3)
    iris = tables["classes"].unique("class", keep="first", maintain_order=True)["iri"].to_list()
    return Knowledge(rdf, tables, Hierarchy(iris, tables["ancestors"]))
