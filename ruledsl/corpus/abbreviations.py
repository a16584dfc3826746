"""Abbreviations that a document defines, as in "tumour necrosis factor (TNF)"."""

from __future__ import annotations

import numpy as np
import polars as pl

from ruledsl.arrays import Ints
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.dictionaries import Dictionary

_MOST_TOKENS = 5  # as in "L-DOPA-3"
_MOST_CHARACTERS = 10


def abbreviates(short: str, long: str) -> bool:
    """Whether the letters and digits of `short` occur in `long` in order, the first at the start of a word.

    This is the test of Schwartz and Hearst (2003).

    >>> abbreviates("5-FU", "5-fluorouracil"), abbreviates("IV", "lithium"), abbreviates("or", "oral")
    (True, False, False)
    """
    if short == short.lower() or not 2 <= len(short) <= min(_MOST_CHARACTERS, len(long) - 1):
        return False
    first, *others = filter(str.isalnum, short.lower())
    long = long.lower()
    for at, letter in enumerate(long):
        if letter == first and not long[at - 1 : at].isalnum():
            rest = iter(long[at + 1 :])
            return all(other in rest for other in others)
    return False


def abbreviations(corpus: Corpus, first: Ints, last: Ints) -> pl.DataFrame:
    """Each use of an abbreviation of some span: its `first` and `last` token, and the span's `row`."""
    form, ends = corpus.column("form"), corpus.starts.take(corpus.sentence.take(last) + 1)
    rows = (last + 3 < ends).nonzero()[0]
    rows = rows[form.among(["(", "["], last.take(rows) + 1)]
    closing = np.full(len(rows), -1)
    for size in range(_MOST_TOKENS, 0, -1):
        after = np.minimum(last.take(rows) + 2 + size, ends.take(rows) - 1)
        closing = np.where(form.among([")", "]", ",", ";"], after), after, closing)
    rows, closing = rows[closing >= 0], closing[closing >= 0]
    shorts, longs = corpus.texts(last.take(rows) + 2, closing - 1), corpus.texts(first[rows], last[rows])
    document = corpus.document.take(corpus.sentence)
    defined = pl.DataFrame(
        {"text": shorts, "document": document.take(last.take(rows)), "row": rows},
        schema_overrides={"text": pl.String},
    ).filter(np.array([*map(abbreviates, shorts, longs)], bool))
    if defined.is_empty():
        return pl.DataFrame(schema=dict.fromkeys(["first", "last", "row"], pl.Int64))
    start, end, _ = Dictionary(terms := defined["text"].unique(), terms).find(corpus)
    uses = pl.DataFrame(
        {"first": start, "last": end, "text": corpus.texts(start, end), "document": document.take(start)}
    )
    return uses.join(defined, on=["text", "document"], maintain_order="left_right").select(
        "first", "last", "row"
    )
