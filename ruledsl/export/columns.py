"""The columns in which users get triples."""

from __future__ import annotations

import polars as pl

from ruledsl.corpus.gold import SLOTS
from ruledsl.extraction.triples import Triples

TRIPLE_SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("source", "sentence_id", "sentence", *SLOTS), pl.String()),
        "rules": pl.List(pl.String),
        "sentence_start": pl.Int64(),
        **{f"{slot}_{end}": pl.Int64() for slot in SLOTS for end in ("start", "end")},
    }
)


def triple_frame(triples: Triples) -> pl.DataFrame:
    sentences = triples.corpus.sentences[triples.sentence]
    return sentences.hstack([*triples.slots(), triples.rules(), *triples.offsets()])[TRIPLE_SCHEMA.names()]
