"""Joining corpora, and splitting or pooling them into batches of a given size."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np
import polars as pl

from ruledsl import limits
from ruledsl.arrays import NO_INTS, Ints, changes, offsets
from ruledsl.corpus.columns import Column, Encoded, encode
from ruledsl.corpus.corpus import COLUMNS, SENTENCE_SCHEMA, Contractions, Corpus, Enhanced
from ruledsl.corpus.spans import NO_SPANS, SpanLayers
from ruledsl.sharding import map_shards

BATCH_WORDS = 250_000

T = TypeVar("T")


def empty_corpus() -> Corpus:
    columns = {name: Column.of(()) for name in COLUMNS}
    sentences = pl.DataFrame(schema=SENTENCE_SCHEMA)
    return Corpus(sentences, offsets(NO_INTS), NO_INTS, columns, np.empty(0, bool), NO_INTS, NO_INTS)


def _joined(columns: list[Column]) -> Column:
    def make() -> Encoded:
        codes, vocabulary = encode(chain.from_iterable(column.vocabulary.strings for column in columns))
        firsts = offsets(np.array([len(column.vocabulary) for column in columns]))
        parts = [codes[first:].take(column.codes) for first, column in zip(firsts, columns, strict=False)]
        return np.concatenate(parts), vocabulary

    return Column(make)


def concatenate(corpora: Sequence[Corpus]) -> Corpus:
    """One corpus of all these sentences, in order."""
    if len(corpora) < 2:
        return corpora[0] if corpora else empty_corpus()
    firsts = offsets(np.array([len(corpus.head) for corpus in corpora]))

    def tokens(parts: Iterable[Ints]) -> Ints:
        moved = [np.where(part < 0, -1, part + first) for part, first in zip(parts, firsts, strict=False)]
        return np.concatenate(moved)

    first, last, surface = zip(*(corpus.contractions for corpus in corpora), strict=True)
    head, dependent, label = zip(*(corpus.enhanced for corpus in corpora), strict=True)
    parsers = {corpus.parser for corpus in corpora}
    languages = {corpus.language for corpus in corpora}
    columns = dict.fromkeys(name for corpus in corpora for name in corpus.columns)
    fields = dict.fromkeys(name for corpus in corpora for name in corpus.fields)
    layers = [
        (c.spans, int(first)) for c, first in zip(corpora, firsts, strict=False) if c.spans is not NO_SPANS
    ]

    def spans() -> pl.DataFrame:
        return pl.concat([each.frame.with_columns(pl.col("first", "last") + first) for each, first in layers])

    return Corpus(
        pl.concat([corpus.sentences for corpus in corpora], rechunk=True),
        np.append(tokens(corpus.starts[:-1] for corpus in corpora), firsts[-1]),
        tokens(corpus.head for corpus in corpora),
        {name: _joined([corpus.column(name) for corpus in corpora]) for name in columns},
        np.concatenate([corpus.space for corpus in corpora]),
        np.concatenate([corpus.begin for corpus in corpora]),
        np.concatenate([corpus.end for corpus in corpora]),
        Contractions(tokens(first), tokens(last), _joined(list(surface))),
        Enhanced(tokens(head), tokens(dependent), _joined(list(label))),
        parsers.pop() if len(parsers) == 1 else None,
        {name: _joined([corpus.sentence_field(name) for corpus in corpora]) for name in fields},
        SpanLayers(spans) if layers else NO_SPANS,
        languages.pop() if len(languages) == 1 else None,
    )


def _detached(batch: Corpus) -> Corpus:
    for column in (*batch.columns.values(), *batch.fields.values()):
        column.encode_now()
    _ = batch.spans.frame
    return batch


def collect(batches: Iterable[Corpus]) -> Corpus:
    """Concatenate a stream of batches without keeping the bytes that they were read from."""
    last: list[Corpus] = []

    def earlier() -> Iterator[Corpus]:
        """The last batch keeps its bytes, so that a small input's columns are made only when read."""
        for batch in batches:
            yield from last
            last[:] = [batch]

    held = [batch for _, batch in map_shards(_detached, earlier(), "local")]
    return concatenate(held + last)


def _size(corpus: Corpus) -> int:
    return len(corpus.head)


def _same_document(before: Corpus, after: Corpus) -> bool:
    return all(before.sentences[name][-1] == after.sentences[name][0] for name in ("source", "doc_id"))


def pooled(corpora: Iterable[Corpus], words: int = BATCH_WORDS) -> Iterator[Corpus]:
    """Join small corpora into batches, since each batch costs the engine a fixed time.

    A batch ends where a document does, unless that has more than `limits.DOCUMENT_WORDS`.
    """
    held: list[Corpus] = []
    total = unfinished = 0  # the words that are held, and those of the last document so far
    for corpus in filter(len, corpora):
        if not (held and _same_document(held[-1], corpus)):
            unfinished = 0
        last = int(corpus.document_starts[-2])
        if total >= words and not 0 < unfinished <= limits.DOCUMENT_WORDS:
            yield concatenate(held)
            held, total = [], 0
        elif total >= words and last:
            cut = int(corpus.document_starts[1])
            yield concatenate([*held, corpus.take(np.arange(cut))])
            held, total = [], 0
            corpus, last, unfinished = corpus.take(np.arange(cut, len(corpus))), last - cut, 0
        held.append(corpus)
        total += _size(corpus)
        unfinished = _size(corpus) - int(corpus.starts[last]) + (0 if last else unfinished)
    if held:
        yield concatenate(held)


def split(corpus: Corpus, words: int, whole_documents: bool = True) -> Iterator[tuple[int, Corpus]]:
    """A corpus in parts of about this size, each with the index of its first sentence."""
    place = corpus.starts[:-1]
    if whole_documents and _size(corpus) > words:
        first = corpus.starts.take(corpus.document_starts)
        fits = (np.diff(first) <= limits.DOCUMENT_WORDS).take(corpus.document)
        place = np.where(fits, first.take(corpus.document), place)
    cuts = [*changes(place // words).nonzero()[0].tolist()[1:], len(corpus)]
    for first_sentence, end in pairwise([0, *cuts]):
        yield first_sentence, corpus.take(np.arange(first_sentence, end)) if len(cuts) > 1 else corpus


def sized(items: Iterable[T], size: Callable[[T], int], enough: float) -> Iterator[list[T]]:
    """Group items into lists, each ending as soon as its items' sizes add up to `enough`."""
    held: list[T] = []
    total = 0
    for item in items:
        held.append(item)
        total += size(item)
        if total >= enough:
            yield held
            held, total = [], 0
    if held:
        yield held
