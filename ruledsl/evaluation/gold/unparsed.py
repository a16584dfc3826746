"""Sentences as a corpus with no parse, for scoring that compares only text."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from ruledsl.arrays import offsets
from ruledsl.corpus.columns import Column
from ruledsl.corpus.corpus import COLUMNS, SENTENCE_SCHEMA, Corpus, file_name
from ruledsl.corpus.inputs import printable


def unparsed(sentences: Sequence[str], source: str) -> Corpus:
    """The tokens are what lies between spaces, and each is a root. No sentence may be blank."""
    words = [sentence.split() for sentence in sentences]
    forms = [word for sentence in words for word in sentence]
    counts, sizes = np.array(list(map(len, words))), np.array(list(map(len, forms)))
    starts, begin = offsets(counts), offsets(sizes + 1)[:-1]
    begin -= begin.take(starts[:-1]).repeat(counts)
    source = printable(source)
    rows = [(source, str(i), " ".join(sentence), 0, file_name(source)) for i, sentence in enumerate(words, 1)]
    columns = dict.fromkeys(COLUMNS, Column.of([""] * len(forms))) | {"form": Column.of(forms)}
    return Corpus(
        pl.DataFrame(rows, SENTENCE_SCHEMA, orient="row"),
        starts,
        np.full(len(forms), -1),
        columns,
        np.ones(len(forms), bool),
        begin,
        begin + sizes,
    )
