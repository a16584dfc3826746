"""A corpus with labelled triples."""

from __future__ import annotations

from dataclasses import dataclass

import polars as pl

from ruledsl.corpus.corpus import Corpus

SLOTS = ("subject", "relation", "object")

# `sentence_index` is the sentence's row in the corpus.
LABELLED_SCHEMA = pl.Schema({"sentence_index": pl.Int64, **dict.fromkeys(SLOTS, pl.String)})


@dataclass(frozen=True, eq=False)
class Gold:
    """A sentence with no row in `triples` states no triple."""

    name: str
    corpus: Corpus
    triples: pl.DataFrame  # LABELLED_SCHEMA
    mode: str = "exact"  # the match mode to use when none is asked for
