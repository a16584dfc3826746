"""Parsing passages of raw text with spaCy, through the cache, and restoring their ids and offsets."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from unicodedata import normalize
from zlib import crc32

import numpy as np
import polars as pl

from ruledsl import activity
from ruledsl.arrays import Ints, offsets
from ruledsl.corpus.batching import concatenate
from ruledsl.corpus.columns import Column
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.documents import Document
from ruledsl.corpus.layout.excerpts import Excerpt
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.skipping import Invalid
from ruledsl.corpus.text.cache import ParseCache
from ruledsl.corpus.text.components import Needs
from ruledsl.corpus.text.language_check import check_language
from ruledsl.corpus.text.models import describe_model, is_loaded
from ruledsl.corpus.text.passages import Passage
from ruledsl.corpus.text.records import SentenceLabeller, document_passages
from ruledsl.corpus.text.shards import ParsedShard, Shard, ShardText, even_spacing, parse_shard
from ruledsl.errors import RuledslError
from ruledsl.sharding import map_shards

_SHARD_WORDS = 12_000  # on average
_BRIEF_WORDS = 500  # Shorter input is not cached once the model is loaded.
_WHITE = np.array([chr(code).isspace() for code in range(0x3002)])  # U+3000 is the last white space.


def _decomposed_sizes(strings: Iterable[str]) -> Ints:
    return np.array([len(normalize("NFD", string).replace(" ", "")) for string in strings])


def _restore_offsets(corpus: Corpus, passages: Sequence[Passage]) -> None:
    """Point the offsets into the original. In NFD the passages and the tokens differ only in spacing."""
    text = np.frombuffer("".join(passage.text for passage in passages).encode("utf-32-le"), "<u4")
    visible = np.flatnonzero(~_WHITE.take(text, mode="clip"))
    characters, which = np.unique(text.take(visible), return_inverse=True)
    visible = visible.repeat(_decomposed_sizes(map(chr, characters.tolist())).take(which))
    places = Excerpt.joined([passage.excerpt for passage in passages]).places()
    form = corpus.columns["form"]
    ends = offsets(_decomposed_sizes(form.vocabulary.strings).take(form.codes))
    corpus.begin, corpus.end = places[visible.take(ends[:-1]), 0], places[visible.take(ends[1:] - 1), 1]
    starts = pl.Series("sentence_start", corpus.begin.take(corpus.starts[:-1]))
    corpus.sentences = corpus.sentences.with_columns(starts)


def _shards(passages: Iterable[Passage], options: ReadOptions) -> Iterator[tuple[list[Passage], Shard]]:
    """Group passages into shards by content-defined chunking, so that an edit changes few cache keys."""
    passages = iter(passages)
    if (opening := next(passages, None)) is None:  # Empty input needs no model.
        return
    model = describe_model(options.model)
    held: list[Passage] = []
    texts: list[ShardText] = []
    words, first = 0, True
    settings = model, options.pretokenized, Needs.of(options.attributes)
    for passage in check_language(chain([opening], passages), model):
        spans = [
            (passage.excerpt.index(span.start), passage.excerpt.index(span.end)) for span in passage.spans
        ]
        held.append(passage)
        texts.append(ShardText.of(passage.text, passage.whole, spans))
        text = texts[-1].text
        words += (size := text.count(" ") + 1)
        at_cut = crc32(text.encode(errors="surrogatepass")) % (_SHARD_WORDS // 2) < size
        if words >= 2 * _SHARD_WORDS or (at_cut and words >= _SHARD_WORDS // 2):
            yield held, Shard(texts, *settings)
            held, texts, words, first = [], [], 0, False
    if held:
        # With the model loaded, parsing a few sentences is quicker than storing them.
        brief = first and words < _BRIEF_WORDS and is_loaded(model)
        yield held, Shard(texts, *settings, cacheable=not brief)


def parse_passages(
    passages: Iterable[Passage], options: ReadOptions, invalid: Invalid | None
) -> Iterator[Corpus]:
    """Small batches of parsed text. White space is evened out first, since it changes a parse."""
    cache, labeller = ParseCache(options.resumable), SentenceLabeller()
    origins: deque[list[Passage]] = deque()

    def shards() -> Iterator[Shard]:
        for held, shard in _shards(passages, options):
            origins.append(held)
            yield shard

    def cached(shard: Shard) -> ParsedShard | None:
        found = (cache.get(key) for key in shard.cache_keys()) if shard.cacheable else ()
        return next((ParsedShard(corpus, {}, fresh=False) for corpus in found if corpus is not None), None)

    for shard, (corpus, faults, fresh) in map_shards(parse_shard, shards(), "python", cached):
        held = origins.popleft()
        if fresh and shard.cacheable and not faults:
            cache.put(shard.cache_keys()[0], corpus)
        for row, fault in faults.items():
            error = type(fault)(fault.message, held[row].source, held[row].line, fault.hint)
            if invalid is None:
                raise error
            invalid.add(error)
        if len(corpus):
            corpus.parser = shard.model.version
            # Blank the unwanted columns, so that the result is the same whichever parse the cache had.
            blank = Column.constant("", len(corpus.head))
            corpus.columns = {**corpus.columns, **dict.fromkeys(shard.needs.unwanted(), blank)}
            _restore_offsets(corpus, [passage for row, passage in enumerate(held) if row not in faults])
            labeller.label(corpus, held, corpus.sentences["sentence_id"].cast(pl.Int64).to_numpy())
            activity.report("parsed", len(corpus.head))
            yield corpus


def parse_documents(
    documents: Iterable[Document], options: ReadOptions, invalid: Invalid | None
) -> Iterator[Corpus]:
    """Small batches of parsed documents, with their fields and spans. Offsets count in each document."""
    return parse_passages(document_passages(documents, options, invalid), options, invalid)


def parse_sentences(sentences: Sequence[str], options: ReadOptions, source: str) -> Corpus:
    """A corpus with a document of one sentence for each string. Offsets count in its `sentence` column."""
    passages = [Passage(source, None, even_spacing(sentence), whole=True) for sentence in sentences]
    for number, passage in enumerate(passages, 1):
        if not passage.text:
            raise RuledslError(f"sentence {number} is empty", source)
    corpus = concatenate(list(parse_passages(passages, options, None)))
    corpus.sentences = corpus.sentences.with_columns(doc_id="sentence_id")
    activity.report("done")
    return corpus
