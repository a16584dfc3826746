"""The columns in which users get triples."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from ruledsl.compiler.ir import SLOTS

if TYPE_CHECKING:
    from ruledsl.engine.ruleset import RuleSet
    from ruledsl.engine.triples import Triples

PLACE = ("source", "sentence_id", "sentence")
OFFSETS = ("sentence_start", *(f"{slot}_{end}" for slot in SLOTS for end in ("start", "end")))
# The columns that every table of triples has. Its rules' fields come after them.
TRIPLE_SCHEMA = pl.Schema(
    {
        **dict.fromkeys((*PLACE, *SLOTS), pl.String()),
        "rules": pl.List(pl.String),
        **dict.fromkeys(OFFSETS, pl.Int64()),
        "doc_id": pl.String(),
    }
)


def triple_schema(ruleset: RuleSet) -> pl.Schema:
    fields: dict[str, pl.DataType] = dict.fromkeys(ruleset.field_names, pl.String())
    return pl.Schema(TRIPLE_SCHEMA | fields | ({"confidence": pl.Float64()} if ruleset.confidences else {}))


def holds_triples(schema: pl.Schema) -> bool:
    return schema.keys() >= TRIPLE_SCHEMA.keys()


def flat_columns(schema: pl.Schema) -> list[str]:
    """The columns of triples as TSV and CSV, which have no offsets."""
    return list(dict.fromkeys([*SLOTS, "rules", *(name for name in schema if name not in OFFSETS)]))


def triple_frame(triples: Triples) -> pl.DataFrame:
    sentences = triples.corpus.sentences[triples.sentence]
    frame = sentences.hstack([*triples.slots(), triples.rules(), *triples.offsets()])
    return frame[TRIPLE_SCHEMA.names()].hstack(triples.fields())


def flattened(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists of names as one cell with commas."""
    return frame.with_columns(pl.col(pl.List(pl.String)).list.join(","))
