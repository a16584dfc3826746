"""BenchIE's metric: an extraction is correct if it is one of the wordings of a fact."""

from __future__ import annotations

import polars as pl
from polars import col

from ruledsl.arrays import Ints
from ruledsl.compiler.ir import SLOTS
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.gold.openie import Unit, units
from ruledsl.evaluation.pairs import limit_pairs

_UNIT_SCHEMA = pl.Schema({"pattern": pl.String, "step": pl.Int64, "unit": pl.String, "optional": pl.Boolean})


def wordings(gold: Gold) -> pl.DataFrame:
    """`fact`, `sentence_index` and the slots of each wording. Any other labelled triple is its only one."""
    facts = gold.triples.with_columns(fact=pl.int_range(pl.len()))
    if "wordings" in facts.columns:
        listed = facts.select("fact", "sentence_index", "wordings").explode("wordings", empty_as_null=False)
        return listed.unnest("wordings")
    return facts.select("fact", "sentence_index", *SLOTS)


def facts_hit(triples: pl.DataFrame, gold: Gold) -> Ints:
    """For each extraction, the first fact that it is a wording of, or -1."""
    accepted = wordings(gold)
    limit_pairs(accepted, triples, gold)
    triples = gold.in_tokens(triples)
    texts = triples.select("sentence_index", col(SLOTS).str.strip_chars(), row=pl.int_range(pl.len()))
    pairs = pl.concat(
        accepted.select("sentence_index", pattern=slot)
        .unique()
        .join(texts.select("sentence_index", text=slot).unique(), on="sentence_index")
        .select("pattern", "text")
        for slot in SLOTS
    )
    fits = _fitting(pairs.unique(), marked="wordings" in gold.triples.columns)
    found = texts.join(fits, left_on="subject", right_on="text").join(
        accepted, left_on=["sentence_index", "pattern"], right_on=["sentence_index", "subject"]
    )
    for slot in SLOTS[1:]:
        found = found.join(fits, left_on=[slot, f"{slot}_right"], right_on=["text", "pattern"], how="semi")
    first = found.group_by("row").agg(col("fact").min())
    return texts.join(first, on="row", how="left", maintain_order="left")["fact"].fill_null(-1).to_numpy()


def _fitting(pairs: pl.DataFrame, marked: bool) -> pl.DataFrame:
    """The pairs whose `text` is a form of their `pattern`.

    A pattern with n optional units has 2**n forms, so none is built. All the texts are read at once, a
    unit at a time, keeping each distinct `rest` that is still to be matched.
    """
    rows = [
        (pattern, step, unit.text + " ", unit.optional)
        for pattern in pairs["pattern"].unique()
        for step, unit in enumerate(units(pattern) if marked else [Unit(pattern, False)])
    ]
    steps = pl.DataFrame(rows, _UNIT_SCHEMA, orient="row").partition_by("step", maintain_order=True)
    rest, unit, whole = col("rest"), col("unit"), (col("text") + " ").str.strip_chars_start()
    live, ended = pairs.with_columns(rest=whole), []
    for step in steps:
        ended.append(live.join(step, on="pattern", how="anti"))
        # Forms are compared trimmed, so spaces at either end of one don't count.
        live = live.join(step, on="pattern").with_columns(
            unit=pl.when(rest == whole).then(unit.str.strip_chars_start()).otherwise(unit)
        )
        last = rest.str.strip_chars_end() == unit.str.strip_chars_end()
        taken = live.filter(rest.str.starts_with(unit) | last).with_columns(
            rest=pl.when(last).then(pl.lit("")).otherwise(rest.str.strip_prefix(unit))
        )
        live = pl.concat([taken, live.filter("optional")]).select("pattern", "text", "rest").unique()
        if live.is_empty():
            break
    return pl.concat([*ended, live]).filter(rest == "").select("pattern", "text")
