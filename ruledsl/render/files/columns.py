"""The columns in which users get triples."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from ruledsl.compiler.ir import SLOTS

if TYPE_CHECKING:
    from ruledsl.engine.triples import Triples

PLACE = ("source", "sentence_id", "sentence")
FLAT_COLUMNS = (*SLOTS, "rules", *PLACE)
TRIPLE_SCHEMA = pl.Schema(
    {
        **dict.fromkeys((*PLACE, *SLOTS), pl.String()),
        "rules": pl.List(pl.String),
        "sentence_start": pl.Int64(),
        **{f"{slot}_{end}": pl.Int64() for slot in SLOTS for end in ("start", "end")},
    }
)


def triple_frame(triples: Triples) -> pl.DataFrame:
    sentences = triples.corpus.sentences[triples.sentence]
    return sentences.hstack([*triples.slots(), triples.rules(), *triples.offsets()])[TRIPLE_SCHEMA.names()]


def flattened(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists of names as one cell with commas."""
    return frame.with_columns(pl.col(pl.List(pl.String)).list.join(","))
