"""The optional columns of a table of labels that say how far the labelling has got."""

from __future__ import annotations

import warnings

import polars as pl
from polars import col

from ruledsl.compiler.ir import SLOTS
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.evaluation.gold.wording import folded

_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
# Each column's values, with their other spellings.
VALUES: dict[str, dict[str, tuple[str, ...]]] = {
    "verdict": {
        "right": ("correct", "accept", "accepted", *_YES),
        "wrong": ("incorrect", "reject", "rejected", *_NO),
    },
    "complete": {"yes": _YES, "no": _NO},
    "sampling": {"random": (), "chosen": ()},
}
MARKS = tuple(VALUES)
HAS_TRIPLE = pl.any_horizontal(col(SLOTS) != "")


def resolved(table: pl.DataFrame, source: object) -> pl.DataFrame:
    """A table with MARKS and `line`, with each mark spelled one way and the same in all rows that it covers.

    Where rows disagree, the value that claims less wins. A table that marks no sentence has complete ones.
    """
    for name, values in VALUES.items():
        spellings = {"": ""} | {each: value for value, others in values.items() for each in (value, *others)}
        meant = table[name].str.to_lowercase().replace_strict(spellings, default=None, return_dtype=pl.String)
        for line, cell in table.filter(meant.is_null()).select("line", name).head(1).rows():
            hint = f"write {' or '.join(values)}, or rename the column if it means something else"
            raise RuledslError(f"`{cell[:50]}` is no value of the column `{name}`", source, line, hint)
        table = table.with_columns(meant)

    def marked(name: str, value: str, *slots: str) -> pl.Expr:
        return (col(name) == value).any().over([folded(col(each)) for each in ("sentence", *slots)])

    complete = marked("complete", "yes") & ~marked("complete", "no")
    if (table["complete"] == "").all():
        complete = pl.lit(True)
    wrong, chosen, random = (
        marked("verdict", "wrong", *SLOTS),
        marked("sampling", "chosen"),
        marked("sampling", "random"),
    )
    return table.with_columns(
        verdict=pl.when(~HAS_TRIPLE)
        .then(pl.lit(""))
        .when(wrong)
        .then(pl.lit("wrong"))
        .otherwise(pl.lit("right")),
        complete=pl.when(complete).then(pl.lit("yes")).otherwise(pl.lit("no")),
        sampling=pl.when(chosen)
        .then(pl.lit("chosen"))
        .when(random)
        .then(pl.lit("random"))
        .otherwise(pl.lit("")),
    )


def scorable(table: pl.DataFrame, source: object) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """The complete sentences' rows with rejected triples blanked, and what a reader of scores must know."""
    if not table.select(pl.any_horizontal(col(MARKS) != "").any()).item():
        return table, ()
    table = resolved(table, source)
    sentences = table.filter(folded(col("sentence")).is_first_distinct())
    complete = sentences.filter(complete="yes")
    if complete.is_empty():
        hint = "write yes under `complete` for each sentence that has all its triples"
        raise RuledslError("no sentence is marked complete", source, hint=hint)
    remarks = []
    if len(complete) < len(sentences):
        left = len(sentences) - len(complete)
        remarks.append(f"sentences that are not marked complete are left out: {left:,} of {len(sentences):,}")
    if chosen := len(complete.filter(sampling="chosen")):
        remarks.append(
            f"{chosen:,} of the {len(complete):,} complete sentences were chosen, so they are no random "
            "sample and their scores are no estimate for the corpus"
        )
    for remark in remarks:
        warnings.warn(f"{source}: {remark}", RuledslWarning, stacklevel=2)
    kept = {slot: pl.when(verdict="right").then(slot).otherwise(pl.lit("")) for slot in SLOTS}
    return table.filter(complete="yes").with_columns(**kept), tuple(remarks)
