"""Finding the mentions of listed names in a corpus, by longest match over whole tokens."""

from __future__ import annotations

from collections.abc import Set
from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.arrays import NO_INTS, Bools, Ints, offsets, ranges
from ruledsl.corpus.columns import detokenize
from ruledsl.corpus.corpus import Corpus


class Spans(NamedTuple):
    """Runs of tokens, each with what it names."""

    first: Ints
    size: Ints
    entity: Ints

    def take(self, rows: Ints | Bools) -> Spans:
        return Spans(self.first[rows], self.size[rows], self.entity[rows])

    def texts(self, corpus: Corpus) -> list[str]:
        tokens, form = ranges(self.first, self.size)[1], corpus.column("form")
        return detokenize(
            form.vocabulary.strings, form.codes[tokens], corpus.space[tokens], offsets(self.size)
        )


def _ascii(text: str) -> str:
    """The text in ASCII, since Polars' offsets may count either characters or bytes."""
    return text.replace("’", "'").encode("ascii", "backslashreplace").decode()


def without_class_noun(word: str, class_nouns: Set[str]) -> str:
    """A hyphenated word without its last part, if that is one of the nouns that name classes.

    >>> without_class_noun("Megaline-Einheit", {"einheit"}), without_class_noun("Rolls-Royce", {"einheit"})
    ('Megaline', 'Rolls-Royce')
    """
    name, _, noun = word.rpartition("-")
    return name if name and noun.lower() in class_nouns else word


def find_mentions(corpus: Corpus, names: pl.DataFrame, class_nouns: Set[str]) -> Spans:
    """Where each `name` of an `entity` stands, in order. The longest wins, and then the earliest row."""
    # Tokenised text has spaces round punctuation: "Albany , Georgia".
    tokenized = (
        pl.col("name")
        .str.replace_all(r"\s*([^\w\s.])\s*", " $1 ")
        .str.replace_all(" +", " ")
        .str.strip_chars()
    )
    patterns = pl.concat([names, names.with_columns(tokenized)])
    patterns = patterns.with_columns(name=pl.Series([*map(_ascii, patterns["name"])], dtype=pl.String))
    patterns = patterns.unique("name", keep="first", maintain_order=True)
    if not len(patterns) or not len(corpus):
        return Spans(NO_INTS, NO_INTS, NO_INTS)
    form = corpus.column("form")
    words = [_ascii(word) for word in form.vocabulary.strings]
    text = pl.Series(["\n".join(detokenize(words, form.codes, corpus.space, corpus.starts))])
    gap = corpus.space.copy()
    gap[corpus.starts[1:] - 1] = True
    length = np.array([len(word) for word in words]).take(form.codes)
    begin = offsets(length + gap)[:-1]
    wanted = patterns["name"].implode()
    start = text.str.find_many(wanted, overlapping=True)[0].to_numpy().astype(np.intp)
    found = text.str.extract_many(wanted, overlapping=True)[0]
    end = start + found.str.len_bytes().to_numpy()
    first, last = begin.searchsorted(start, "right") - 1, begin.searchsorted(end) - 1
    # "Jr" is found in the token "Jr.", and "Megaline" in "Megaline-Einheit".
    stem = form.apply(lambda word: len(_ascii(without_class_noun(word, class_nouns).removesuffix("."))), int)
    reach = end - begin.take(last)
    whole = (begin.take(first) == start) & ((reach == length.take(last)) | (reach == stem.take(last)))
    pattern = found.filter(whole).cast(pl.Enum(patterns["name"])).to_physical().to_numpy()
    spans = Spans(first[whole], (last - first + 1)[whole], patterns["entity"].to_numpy().take(pattern))
    return _without_overlaps(
        spans.take(np.lexsort((pattern, spans.first, (start - end)[whole]))), len(corpus.head)
    )


def _without_overlaps(spans: Spans, tokens: int) -> Spans:
    """The spans in the order of the text. Of two that overlap, the earlier row is kept."""
    kept = np.zeros(len(spans.first), bool)
    row, token = ranges(spans.first, spans.size)
    owner, taken = np.empty(tokens, np.intp), np.zeros(tokens, bool)
    while len(row):
        owner[token[::-1]] = row[::-1]
        wins = np.bincount(row, owner.take(token) != row).take(row) == 0
        kept[row[wins]] = taken[token[wins]] = True
        free = np.bincount(row, taken.take(token)).take(row) == 0
        row, token = row[free], token[free]
    spans = spans.take(kept)
    return spans.take(spans.first.argsort())
