"""The limit on metrics that compare each label of a sentence with each of its extractions."""

from __future__ import annotations

import numpy as np
import polars as pl

from ruledsl import limits
from ruledsl.errors import LimitError
from ruledsl.evaluation.gold.gold import Gold


def limit_pairs(labels: pl.DataFrame, triples: pl.DataFrame, gold: Gold) -> None:
    labelled, extracted = (
        np.bincount(rows["sentence_index"].to_numpy(), minlength=len(gold.corpus))
        for rows in (labels, triples)
    )
    for i in (labelled * extracted > limits.PAIRS_PER_SENTENCE).nonzero()[0].tolist():
        raise LimitError(
            f"sentence {gold.corpus.sentences['sentence_id'][i]} has {labelled[i]:,} labels and "
            f"{extracted[i]:,} extractions, more than {limits.PAIRS_PER_SENTENCE:,} pairs to compare",
            gold.name,
        )
