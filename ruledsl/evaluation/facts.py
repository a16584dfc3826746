"""The match mode `ids`, which compares the distinct facts of each document."""

from __future__ import annotations

import polars as pl
from polars import col

from ruledsl.arrays import Ints, row_keys
from ruledsl.corpus.columns import encode_series
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.gold.ids import ID_SLOTS
from ruledsl.evaluation.gold.wording import folded


def fact_classes(triples: pl.DataFrame, gold: Gold) -> Ints:
    """An integer for each labelled triple and then each extraction, the same for one fact in one document.

    A slot that has no id is known by its text, and so equals no label.
    """
    if not set(ID_SLOTS.values()) <= set(gold.triples.columns):
        raise RuledslError("these labels have no ids", gold.name, hint="use another match mode")
    if not set(ID_SLOTS.values()) <= set(triples.columns):
        hint = "`evaluate` takes them from rules whose subject and object are mentions, as in x[is Chemical]"
        raise RuledslError("the labels are by id, but the triples have no ids", gold.name, hint=hint)
    parts = (
        col("sentence_index").cast(pl.Int64),
        folded(col("relation")),
        *(pl.coalesce("#" + col(name), " " + folded(col(slot))) for slot, name in ID_SLOTS.items()),
    )
    named = [part.alias(str(place)) for place, part in enumerate(parts)]
    sentence, *texts = pl.concat([gold.triples.select(named), triples.select(named)])
    document = gold.corpus.document.take(sentence.to_numpy())
    return row_keys([document, *(encode_series(each)[0] for each in texts)])
