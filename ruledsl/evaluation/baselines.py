"""What co-occurrence alone scores against labels by id."""

from __future__ import annotations

import polars as pl
from polars import col

from ruledsl.compiler import ir
from ruledsl.corpus.entities import find_entities, given
from ruledsl.engine.matching.entity_types import dictionaries
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.gold.wording import folded

_KINDS = ["subject_kind", "object_kind"]
_PAIR = ["document", "subject_id", "object_id"]


def _mentions(gold: Gold, entities: ir.Entities | None) -> pl.DataFrame:
    """The ids in each sentence, as the rules see them. An id keeps its first type within a document."""
    corpus = gold.corpus
    types = {*given(corpus)["type"].str.to_lowercase().unique(), *(entities.types if entities else ())}
    found = find_entities(corpus, types, dictionaries(entities) if entities else [])
    rows = found.frame.with_columns(sentence=corpus.sentence.take(found.first)).filter(col("id") != "")
    return rows.select("document", "sentence", "id", col("kind").first().over("document", "id")).unique()


def cooccurrence(gold: Gold, entities: ir.Entities | None) -> dict[str, tuple[int, int, int]]:
    """For `sentence` and `document`: the pairs of ids that share one, those that are right, and the reach.

    A pair counts if labels relate its types, and it gets the commonest relation of those labels. The reach is
    the number of labels whose two ids share one, whatever their relation.
    """
    mentions = _mentions(gold, entities)
    subjects, objects = (
        mentions.rename({"id": f"{e}_id", "kind": f"{e}_kind"}) for e in ("subject", "object")
    )
    labels = gold.triples.select(
        "subject_id",
        "object_id",
        folded(col("relation")),
        document=gold.corpus.document.take(gold.triples["sentence_index"].to_numpy()),
    )
    for side, name in ((subjects, "subject_id"), (objects, "object_id")):
        labels = labels.join(side.drop("sentence").unique(), on=["document", name])
    guesses = labels.group_by(_KINDS).agg(col("relation").mode().min())
    together = subjects.join(guesses, on="subject_kind").join(
        objects, on=["document", "sentence", "object_kind"]
    )
    together = together.select(_PAIR).unique()
    distinct = col("subject_id") != col("object_id")
    # A long document's pairs are counted, since there are too many to list.
    sizes = mentions.group_by("document", "kind").agg(size=col("id").n_unique().cast(pl.Int64))
    pairs = guesses.join(sizes, left_on="subject_kind", right_on="kind").join(
        sizes, left_on=["document", "object_kind"], right_on=["document", "kind"]
    )
    alike = (col("subject_kind") == col("object_kind")).cast(pl.Int64)
    in_documents = pairs.select((col("size") * (col("size_right") - alike)).sum()).item()
    return {
        scope: (size, len(near.filter(distinct).unique().join(guesses, on=[*_KINDS, "relation"])), len(near))
        for scope, size, near in (
            ("sentence", len(together.filter(distinct)), labels.join(together, on=_PAIR)),
            ("document", in_documents, labels),
        )
    }
