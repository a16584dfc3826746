"""What a run missed and what it got wrong, triple by triple."""

from __future__ import annotations

import numpy as np
import polars as pl
from polars import col

from ruledsl.compiler.ir import SLOTS
from ruledsl.evaluation.benchie import wordings
from ruledsl.evaluation.carb import Pairing, pack
from ruledsl.evaluation.gold.gold import LABELLED_SCHEMA, Gold
from ruledsl.evaluation.modes import judge

_NO_RULES = pl.lit([], pl.List(pl.String))


def counted_errors(judged: pl.DataFrame, gold: Gold, mode: str) -> pl.DataFrame:
    """`judged` has the extractions with their `rules`, `key` and `hit`."""
    names = LABELLED_SCHEMA.names()
    wrong = (
        judged.filter(col("hit") < 0)
        .group_by("key", maintain_order=True)
        .agg(col(names).first(), col("rules").explode(empty_as_null=False).unique(maintain_order=True))
        .with_columns(repeat=False)
    )
    labelled = gold.triples.with_columns(fact=pl.int_range(pl.len()))
    if mode == "benchie":
        labelled = _nearest_wordings(gold, wrong).with_columns(repeat=False)
    else:
        labelled = labelled.with_columns(repeat=col("fact") != pl.Series(judge(labelled, gold, mode).hit))
    missed = labelled.filter(~col("fact").is_in(judged["hit"].implode()))
    return _listed(missed, wrong, gold, ["repeat"])


def credit_errors(triples: pl.DataFrame, gold: Gold) -> pl.DataFrame:
    """The tuples and extractions with less than CaRB's full `credit`, and the `partner` that gave it."""
    pairing, present = Pairing(triples, gold), pack(np.ones((len(triples), 1), bool))
    sides = []
    for rows, others, credits, own, other in (
        (gold.triples, triples, pairing.recall, pairing.recall.label, pairing.recall.triple),
        (triples, gold.triples, pairing.precision, pairing.precision.triple, pairing.precision.label),
    ):
        made = credits.taken(present)[:, 0] > 0
        texts = others.select(pl.concat_str(SLOTS, separator=" | ")).to_series()
        pairs = pl.DataFrame(
            {"row": own[made], "credit": credits.credit[made].round(6), "partner": texts.gather(other[made])}
        )
        sides.append(
            rows.with_columns(row=pl.int_range(pl.len()))
            .join(pairs, on="row", how="left", maintain_order="left")
            .with_columns(col("credit").fill_null(0))
            .filter(col("credit") < 1)
        )
    return _listed(sides[0], sides[1], gold, ["credit", "partner"])


def _listed(missed: pl.DataFrame, wrong: pl.DataFrame, gold: Gold, details: list[str]) -> pl.DataFrame:
    kept = ["sentence_index", "error", *SLOTS, "rules", *details]
    missed = missed.with_columns(error=pl.lit("missed"), rules=_NO_RULES).select(kept)
    wrong = wrong.with_columns(error=pl.lit("wrong")).select(kept)
    errors = pl.concat([missed, wrong], how="vertical_relaxed").sort("sentence_index", maintain_order=True)
    return gold.corpus.sentences[errors["sentence_index"]].select("sentence_id", "sentence").hstack(errors)


def _nearest_wordings(gold: Gold, wrong: pl.DataFrame) -> pl.DataFrame:
    """One wording of each fact: the one most like a wrong extraction, which may need only a small change."""
    accepted = wordings(gold).with_row_index("wording")
    words = col(SLOTS).str.extract_all(r"[^\s\[\]]+")
    likeness = pl.sum_horizontal(
        col(slot).list.set_intersection(f"{slot}_right").list.len()
        / col(slot).list.set_union(f"{slot}_right").list.len().clip(1)
        for slot in SLOTS
    )
    nearness = (
        accepted.with_columns(words)
        .join(wrong.select("sentence_index", words), on="sentence_index")
        .select("wording", nearness=likeness)
        .group_by("wording")
        .max()
    )
    ranked = accepted.join(nearness, on="wording", how="left").sort("fact", -col("nearness"), "wording")
    return ranked.unique("fact", keep="first", maintain_order=True)
