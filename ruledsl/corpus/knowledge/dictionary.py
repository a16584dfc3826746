"""An ontology or a knowledge base as a dictionary of terms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl
from polars import col

from ruledsl.corpus.knowledge.hierarchy import TOP
from ruledsl.corpus.knowledge.labels import LOOSE
from ruledsl.corpus.knowledge.tables import read_knowledge
from ruledsl.corpus.knowledge.vocabularies import local_name
from ruledsl.files import StrPath


class OntologyTerms(NamedTuple):
    """What an ontology calls things. Classes go by their IRIs."""

    terms: pl.DataFrame  # term, iri, class: of the instances, then of the classes, each its own class
    subclasses: pl.DataFrame  # class, superclass: at any distance, the class itself included
    names: pl.DataFrame  # class, name: its local names, and its labels as written


def ontology_terms(paths: Sequence[StrPath], language: str) -> OntologyTerms:
    """The terms of some ontology or knowledge-base files. Only exact synonyms are among them."""
    knowledge = read_knowledge(paths).in_language(language)
    iri = pl.lit(pl.Series(knowledge.hierarchy.iris))
    # An editor declares each instance a NamedIndividual too, which says nothing beside its real types.
    types = knowledge.types.filter((col("type") != TOP) | (col("type").max().over("iri") == TOP))
    instances = knowledge.instance_labels.join(types, on="iri", maintain_order="left_right")
    instances = instances.select(col("name").alias("term"), "iri", iri.gather(col("type")).alias("class"))
    classes = knowledge.class_words.filter(col("rank") != LOOSE)
    classes = classes.select(term="text", iri=iri.gather(col("class"))).with_columns(
        col("iri").alias("class")
    )
    local = knowledge.tables["classes"].select(
        iri.gather(col("class")).alias("class"), name=pl.Series(map(local_name, knowledge.classes))
    )
    return OntologyTerms(
        pl.concat([instances, classes]).unique(maintain_order=True),
        knowledge.tables["ancestors"].select(
            iri.gather(col("class")).alias("class"), superclass=iri.gather(col("ancestor"))
        ),
        pl.concat([local, classes.select("class", name="term")]).unique(maintain_order=True),
    )
