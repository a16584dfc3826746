"""The words for classes, properties and instances, and the choice of those in one language."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

import polars as pl
from polars import col

from ruledsl.corpus.knowledge.statements import Statements
from ruledsl.corpus.knowledge.vocabularies import (
    OBO,
    OBO_IN_OWL,
    RDFS,
    SKOS,
    SKOSXL,
    local_name,
    schema_org,
)

# A label's rank. A LOOSE one means nearly the same, and the last is made of the IRI's last part.
MAIN, SYNONYM, LOOSE, FROM_IRI = range(4)

_RANKS = {
    **dict.fromkeys((SKOS.prefLabel, SKOSXL.prefLabel, RDFS.label, *schema_org("name")), MAIN),
    **dict.fromkeys((SKOS.altLabel, SKOSXL.altLabel, SKOS.hiddenLabel, SKOSXL.hiddenLabel), SYNONYM),
    **dict.fromkeys((OBO_IN_OWL.hasExactSynonym, OBO.IAO_0000118, *schema_org("alternateName")), SYNONYM),
    **dict.fromkeys(
        (OBO_IN_OWL.hasNarrowSynonym, OBO_IN_OWL.hasRelatedSynonym, OBO_IN_OWL.hasSynonym), LOOSE
    ),
}


def spaced(text: str) -> str:
    """A name or label in NFC, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def label_table(rdf: Statements, iris: Sequence[str], camel_case: bool) -> pl.DataFrame:
    """Each `iri` with each `text` for it, and that text's `language` and `rank`, the best first.

    With `camel_case`, a text that is written like an identifier is also given as words.
    """
    nodes = pl.DataFrame({"subject": iris}, {"subject": pl.String}).with_row_index("order")
    stated = rdf.triples.filter(col("predicate").is_in(list(_RANKS)))
    # In SKOS-XL, a label is a node that has the text.
    forms = rdf.triples.filter(predicate=SKOSXL.literalForm).select("tag", node="subject", text="object")
    reified = stated.drop("tag").join(forms, left_on="object", right_on="node", maintain_order="left_right")
    stated = pl.concat([stated, reified.select("subject", "predicate", object="text", tag="tag")])
    stated = nodes.join(stated.drop_nulls("tag"), on="subject", maintain_order="left_right").select(
        "order",
        iri="subject",
        text="object",
        language=col("tag").str.extract("^@([a-zA-Z]+)").str.to_lowercase().fill_null(""),
        rank=col("predicate").replace_strict(_RANKS, return_dtype=pl.Int32),
    )
    names = pl.Series([local_name(iri).replace("_", " ") for iri in iris], dtype=pl.String)
    own = nodes.select(
        "order", iri="subject", text=names, language=pl.lit(""), rank=pl.lit(FROM_IRI, pl.Int32)
    )
    text = col("text").str.normalize("NFC").str.replace_all(r"\s+", " ").str.strip_chars()
    found = pl.concat([stated, own]).with_columns(text)
    if camel_case:
        words = col("text").str.replace_all(r"(\p{Ll})(\p{Lu})|_", "$1 $2").str.strip_chars()
        words = words.str.replace_all(r"(\p{Lu})(\p{Lu}\p{Ll}{2})", "$1 $2")
        split = found.filter((col("rank") == FROM_IRI) | ~col("text").str.contains(" ", literal=True))
        found = pl.concat([found.filter(col("rank") < FROM_IRI), split.with_columns(words)])
    found = found.filter(col("text") != "").unique(maintain_order=True)
    return found.sort("order", "rank", maintain_order=True).drop("order")


def in_language(labels: pl.DataFrame, language: str, names: bool = False) -> pl.DataFrame:
    """The labels in a language or in none. Where no main one is left, the IRI's last part is one.

    With `names`, foreign labels serve first, since a name is seldom translated.
    """

    def lacking(rows: pl.DataFrame) -> pl.Expr:
        return ~col("iri").is_in(rows.filter(rank=MAIN)["iri"].implode())

    wanted = col("language").is_in(["", "mul", "und", language])
    if names:
        wanted |= lacking(labels.filter(wanted))
    labels = labels.filter(wanted)
    return labels.filter((col("rank") < FROM_IRI) | lacking(labels))
