"""Handing the mentions to the engine, as entities of the types that `std:concepts-terms` tests."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import replace

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import changes, offsets, ranges
from ruledsl.corpus.abbreviations import abbreviates
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.spans import ENTITY, SPAN_SCHEMA, SpanLayers
from ruledsl.ontology.evidence.term_mentions import Spans

_TYPES = "Term", "Name", "LongName", "Instance", "ClassNoun"
# A parser takes the foreign prepositions in a name for nouns.
_STOPS = {",", "(", ":", "de", "di", "da", "do", "du", "del", "des"}
_LONGEST = 10  # words that an abbreviation stands for


def _spelled_out(corpus: Corpus, spans: Spans) -> Spans:
    """The spans, with each abbreviation in brackets replaced by the words before it that it stands for."""
    first, last = spans.first.copy(), spans.last.copy()
    before = first - corpus.starts.take(corpus.sentence.take(first))  # words in the sentence
    rows = np.flatnonzero((spans.size == 1) & corpus.column("form").among(["("], first - 1))
    for size in range(_LONGEST, 1, -1):
        row = rows[before.take(rows) > size]
        short = spans.first.take(row)
        texts = corpus.texts(short, short), corpus.texts(short - 1 - size, short - 2)
        fits = np.array([*map(abbreviates, *texts)], bool)
        first[row[fits]], last[row[fits]] = short[fits] - 1 - size, short[fits] - 2
    return spans._replace(first=first, last=last)


def head_phrases(corpus: Corpus, spans: Spans) -> pl.Series:
    """Each full name up to its first preposition, article, comma or bracket, less any final numbers."""
    spans = _spelled_out(corpus, spans)
    row, token = ranges(spans.first, spans.size)
    pos, form = corpus.column("pos"), corpus.column("form")
    is_word = form.take(token).apply(lambda word: word[:1].isalpha())
    stop = pos.among({"ADP", "DET"}, token) | form.among(_STOPS, token)
    stops = (stop & ~changes(row)).cumsum()
    inside = is_word & (stops == stops.take(offsets(spans.size).take(row)))
    end = spans.first.copy()
    np.maximum.at(end, row[inside], token[inside])
    names, heads = (pl.Series(corpus.texts(spans.first, last), dtype=pl.String) for last in (spans.last, end))
    # A catalogue tells namesakes apart by their kind, as in "Mercury (planet)".
    return names.str.extract(r"\( ?(\p{Ll}[^()]*?) ?\)$").fill_null(heads).str.replace_all("-", " ")


def marked(corpus: Corpus, mentions: pl.DataFrame, terms: int, class_nouns: Set[str]) -> Corpus:
    """The corpus with `mentions`, and the nouns that name classes, among its entities.

    A mention has its `first` and `last` token, its `entity`, its `head` phrase, and is `indirect` if it is an
    abbreviation or a pronoun.
    """
    first, last = mentions["first"].to_numpy(), mentions["last"].to_numpy()
    is_noun = np.zeros(len(corpus.head), bool)
    for name in "form", "lemma":
        is_noun |= corpus.column(name).apply(lambda word: word.lower() in class_nouns)
    is_noun[ranges(first, last - first + 1)[1]] = False
    nouns = np.flatnonzero(is_noun)
    is_term = col("entity") < terms
    is_long = (col("last") > col("first")) | col("head").str.contains(" ", literal=True)
    is_name = is_term & ~(col("indirect") & pl.Series(corpus.column("pos").among(["PRON"], first)))
    kinds = (
        mentions.filter(is_term),
        mentions.filter(is_name),
        mentions.filter(is_name, is_long),
        mentions.filter(~is_term),
        pl.DataFrame({"first": nouns, "last": nouns}),
    )
    return _with_entities(corpus, kinds)


def with_each_type(corpus: Corpus) -> Corpus:
    """The corpus as rules are checked against it before its terms are known, with one entity of each type."""
    return _with_entities(corpus, [pl.DataFrame({"first": [0], "last": [0]})] * len(_TYPES))


def _with_entities(corpus: Corpus, kinds: Sequence[pl.DataFrame]) -> Corpus:
    found = (
        rows.select("first", "last", layer=pl.lit(ENTITY), type=pl.lit(name), id=pl.lit("")).cast(SPAN_SCHEMA)
        for name, rows in zip(_TYPES, kinds, strict=True)
    )
    others = corpus.spans.frame.filter(~col("type").str.to_lowercase().is_in([*map(str.lower, _TYPES)]))
    return replace(corpus, spans=SpanLayers.of(pl.concat([others, *found])))
