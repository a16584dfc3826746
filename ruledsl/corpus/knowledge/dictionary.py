"""An ontology or a knowledge base as a dictionary of terms."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import polars as pl
from polars import col

from ruledsl.corpus.knowledge.hierarchy import TOP
from ruledsl.corpus.knowledge.labels import LOOSE
from ruledsl.corpus.knowledge.tables import read_knowledge
from ruledsl.corpus.knowledge.vocabularies import LEARN, local_name
from ruledsl.files import StrPath


def _key(name: pl.Expr) -> pl.Expr:
    """What LaserPrinter, laser_printer and "laser printer" share."""
    return name.str.to_lowercase().str.replace_all(r"[\W_]", "")


class OntologyTerms:
    """What some files call their classes and instances, in one language. Only exact synonyms count."""

    def __init__(self, paths: Sequence[StrPath], language: str) -> None:
        self._knowledge = knowledge = read_knowledge(paths, with_sources=True).in_language(language)
        self._above = knowledge.tables["ancestors"].select(col("class", "ancestor").cast(pl.Int64))
        self._labels = knowledge.class_words.filter(col("rank") != LOOSE)
        self._iri = pl.lit(pl.Series(knowledge.hierarchy.iris)).gather(col("class"))
        self._shown = pl.lit(pl.Series([*knowledge.class_names.values()])).gather(col("class"))
        local = knowledge.tables["classes"].select(
            "class", text=pl.Series(map(local_name, knowledge.classes)), rank=-1
        )
        names = pl.concat([local, self._labels.select(local.columns)], how="vertical_relaxed")
        # A name means the classes that have it in their IRI, else as a label, else as a synonym.
        names = names.with_columns(col("class").cast(pl.Int64), key=_key(col("text")))
        self._names = names.filter(col("rank") == col("rank").min().over("key"))

    def _named(self, names: Collection[str]) -> pl.DataFrame:
        """Each name as a `kind`, with each `class` that lies in the `ancestor` of that name."""
        kinds = pl.DataFrame({"kind": sorted(names)}, {"kind": pl.String})
        named = kinds.join(self._names, left_on=_key(col("kind")), right_on="key")
        return named.select("kind", ancestor="class").unique().join(self._above, on="ancestor")

    def _within(self, name: str) -> pl.Expr:
        return col("class").is_in(self._named([name])["class"].implode())

    def class_names(self, name: str | None = None) -> list[str]:
        """The classes as rules write them: all, or those within a named one."""
        names = self._names.filter(self._within(name)) if name else self._names
        joined = col("text").str.to_titlecase().str.replace_all(r"\W", "")
        return names.select(pl.when(rank=-1).then("text").otherwise(joined))["text"].to_list()

    def terms(self, name: str) -> pl.DataFrame:
        """Each `term` of a named class, with its `id` and its `class`.

        Those are its instances. If it has none but learned ones, its subclasses are terms too.
        """
        knowledge, within = self._knowledge, self._within(name)
        types = knowledge.types.select("iri", col("type").alias("class")).filter(within)
        # An instance is often declared in the superclasses of its class too.
        implied = types.join(self._above, on="class").filter(col("class") != col("ancestor"))
        types = types.join(
            implied, left_on=["iri", "class"], right_on=["iri", "ancestor"], how="anti", maintain_order="left"
        )
        found = knowledge.instance_labels.join(types, on="iri", maintain_order="left_right")
        found = found.select("class", term="name", id="iri")
        learned = knowledge.statements.triples.filter(predicate=LEARN.learnedClass)["subject"]
        if not found["id"].is_in(learned.implode()).all():
            return found
        own = [TOP, *self._named([name])["ancestor"].unique()]
        classes = self._labels.with_columns(col("class").cast(pl.Int64)).filter(
            within, ~col("class").is_in(own)
        )
        return pl.concat([found, classes.select("class", term="text", id=self._iri)])

    def kinds(self, name: str, tested: Collection[str]) -> pl.DataFrame:
        """Each `class` within a named one, with its `type` to show and its `iri`, for each `kind` it lies in.

        The kinds are those of the `tested` names that are within the named class too.
        """
        inside = self._named([name])["class"].implode()
        found = self._named(tested).filter(col("ancestor").is_in(inside)).sort("class", "kind")
        return found.select("class", "kind", type=self._shown, iri=self._iri).unique(maintain_order=True)

    def subtypes(self, kinds: pl.DataFrame) -> pl.DataFrame:
        """Each `name` of a class among `kinds`, in lower case, with each `kind` that it lies in."""
        named = kinds.join(self._names, on="class")
        return named.select("kind", name=col("text").str.to_lowercase()).unique()
