"""Finds the head of a slot, the highest token of its words, from the slot's text alone."""

from __future__ import annotations

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Ints, distinct, row_keys
from ruledsl.corpus.corpus import Corpus
from ruledsl.evaluation.gold.wording import pieces, places

# Only a word's first occurrences in a sentence are tried, which keeps the work linear.
_OCCURRENCES = 32


def heads(corpus: Corpus, sentences: Ints, slots: Ints, texts: pl.Series) -> Ints:
    """Each slot's head token, or -1 if none of its words is in the sentence.

    `slots` has a row of three codes into `texts` for each triple. Where the words fit several
    places equally well, the place nearest to the triple's least ambiguous slots is taken.
    """
    keys = row_keys([sentences.repeat(3), slots.ravel()])
    first = distinct(keys)
    wanted = pl.DataFrame(
        {"key": keys[first], "sentence": sentences[first // 3], "text": slots.ravel()[first]}
    )
    choices, token = col("choices"), col("token")
    chosen = (
        pl.LazyFrame({"cell": np.arange(len(keys)), "key": keys})
        .join(_candidates(corpus, wanted, texts), on="key")
        .with_columns(triple=col("cell") // 3)
        .with_columns(sure=(choices == choices.min().over("triple")) & col("earliest"))
        .with_columns(anchor=pl.when("sure").then(token).mean().over("triple"))
        .pipe(_least, (token - col("anchor")).abs(), "cell")
        .group_by("cell")
        .agg(token.min())
        .collect()
    )
    result = np.full(len(keys), -1)
    result[chosen["cell"].to_numpy()] = chosen["token"].to_numpy()
    return result.reshape(-1, 3)


def _candidates(corpus: Corpus, wanted: pl.DataFrame, texts: pl.Series) -> pl.LazyFrame:
    """The head `token` of each best placing of each `key`'s words in its sentence."""
    split = texts.to_frame("piece").select(pieces(col("piece"))).to_series()
    known = places(corpus).lazy().filter(pl.int_range(pl.len()).over("sentence", "piece") < _OCCURRENCES)
    found = (
        wanted.lazy()
        .select("key", "sentence", piece=split.gather(wanted["text"]))
        .with_columns(index=pl.int_ranges(col("piece").list.len()))
        .explode("piece", "index", empty_as_null=False)
        .join(known, on=["sentence", "piece"])
        .select(
            "key", "index", "token", "depth", weight=col("written") + 1, shift=col("place") - col("index")
        )
        .collect()
        .lazy()
    )
    # Words that stand in the sentence as they do in the slot share a shift. The longest such
    # run places the slot, and each word outside it takes its nearest occurrence.
    runs = (
        found.group_by("key", run="shift")
        .agg(col("weight").sum())
        .pipe(_least, -col("weight"), "key")
        .filter(col("run").rank("ordinal").over("key") <= _OCCURRENCES)
        .select("key", "run")
    )
    size = len(corpus.head)
    return (
        runs.join(found, on="key")
        .pipe(_least, (col("shift") - col("run")).abs(), "key", "run", "index")
        .group_by("key", "run")
        .agg(token=(col("depth") * size + col("token")).min())
        .select("key", col("token") % size)
        .unique()
        .with_columns(choices=pl.len().over("key"), earliest=col("token") == col("token").min().over("key"))
    )


def _least(rows: pl.LazyFrame, cost: pl.Expr, *group: str) -> pl.LazyFrame:
    """The rows with the least cost in their group."""
    return rows.with_columns(cost=cost).filter(col("cost") == col("cost").min().over(group))
