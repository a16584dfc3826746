"""Parsing raw text with spaCy, and taking in Docs that are already parsed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import normalize

import numpy as np
import polars as pl

from ruledsl import limits
from ruledsl.arrays import Ints, offsets
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.inputs import printable
from ruledsl.corpus.joining import BATCH_WORDS, concatenate, sized
from ruledsl.corpus.models import idle_components, load_model, model_version
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.skipping import Invalid
from ruledsl.corpus.tokens import Tokens, numbered, to_corpus
from ruledsl.errors import LimitError, RuledslError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

# spaCy holds the activations of a whole batch.
_PARSE_WORDS = 8_000
_WHITE = np.array([chr(code).isspace() for code in range(0x3002)])  # U+3000 is the last white space.


class Passage(NamedTuple):
    """Text that is parsed on its own. It is not blank."""

    source: str
    line: int | None
    text: str  # as in the original
    start: int = 0  # its offset there
    whole: bool = False  # it is one sentence
    record: str | None = None  # the id of its JSON Lines record


class _Names:
    """Sentence ids that are distinct within a source: 1, 2, ... or, in a record, id-1, id-2, ..."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str | None]] = Counter()

    def next(self, passage: Passage, alone: bool) -> str:
        key = passage.source, passage.record
        self._counts[key] += 1
        count = self._counts[key]
        if passage.record is None:
            return str(count)
        name = passage.record if alone and count == 1 else f"{passage.record}-{count}"
        if name != passage.record:
            # Another record may have this name as its own id.
            if self._counts[passage.source, name]:
                return self.next(passage, False)
            self._counts[passage.source, name] = 1
        return name


def _words(text: str) -> list[str]:
    """The text as a model knows it: with no odd white space, and each accent joined to its letter."""
    return normalize("NFC", text).split()


def _tokenized(nlp: Language, passage: Passage, pretokenized: bool) -> Doc:
    from spacy.tokens import Doc

    def refuse(message: str, hint: str | None = None) -> LimitError:
        return LimitError(message, passage.source, passage.line, hint)

    if max(map(len, passage.text.split())) > limits.WORD_CHARACTERS:
        raise refuse(f"this text has more than {limits.WORD_CHARACTERS:,} characters with no space")
    if surrogate := re.search("[\ud800-\udfff]", passage.text):
        raise RuledslError(f"U+{ord(surrogate[0]):X} is not a character", passage.source, passage.line)
    words = _words(passage.text)
    if len(words) <= limits.SENTENCE_WORDS:
        doc = Doc(nlp.vocab, words) if pretokenized else nlp.tokenizer(" ".join(words))
        if not passage.whole or len(doc) <= limits.SENTENCE_WORDS:
            if passage.whole:
                sentence_starts = np.full(len(doc), -1)
                sentence_starts[0] = 1
                doc.from_array(["SENT_START"], sentence_starts.astype(np.uint64))  # type: ignore[arg-type]
            return doc
    raise refuse(f"this sentence has more than {limits.SENTENCE_WORDS:,} words")


def _decomposed_sizes(strings: Iterable[str]) -> Ints:
    return np.array([len(normalize("NFD", string).replace(" ", "")) for string in strings])


def _place(corpus: Corpus, passages: Sequence[Passage]) -> None:
    """Point the offsets into the original. Decomposed, it has the tokens' characters and white space."""
    text = np.frombuffer("".join(passage.text for passage in passages).encode("utf-32-le"), "<u4")
    solid = np.flatnonzero(~_WHITE.take(text, mode="clip"))
    characters, which = np.unique(text.take(solid), return_inverse=True)
    solid = solid.repeat(_decomposed_sizes(map(chr, characters.tolist())).take(which))
    sizes = np.array([len(passage.text) for passage in passages])
    shifts = np.array([passage.start for passage in passages]) - offsets(sizes)[:-1]
    original = solid + shifts.repeat(sizes).take(solid)
    form = corpus.columns["form"]
    ends = offsets(_decomposed_sizes(form.vocabulary.strings).take(form.codes))
    corpus.begin, corpus.end = original.take(ends[:-1]), original.take(ends[1:] - 1) + 1
    starts = pl.Series("sentence_start", corpus.begin.take(corpus.starts[:-1]))
    corpus.sentences = corpus.sentences.with_columns(starts)


def _parse(batch: Sequence[tuple[Passage, Doc]], options: ReadOptions, names: _Names) -> Corpus:
    nlp = load_model(options.model)
    passages = [passage for passage, _ in batch]
    idle = idle_components(nlp, options.attributes)
    docs = list(nlp.pipe((doc for _, doc in batch), disable=idle, batch_size=len(batch)))

    def name(rows: Ints) -> tuple[list[str], list[str]]:
        owners = [passages[row] for row in rows.tolist()]
        return [printable(p.source) for p in owners], [names.next(p, p.whole) for p in owners]

    whole = np.array([passage.whole for passage in passages])
    corpus = to_corpus(Tokens.of(docs), passages[0].source, name, whole)
    corpus.parser = model_version(nlp)
    _place(corpus, passages)
    return corpus


def parse_passages(
    passages: Iterable[Passage], options: ReadOptions, invalid: Invalid | None
) -> Iterator[Corpus]:
    """Small batches of parsed text. White space is evened out first, since it changes a parse."""

    def tokenized() -> Iterator[tuple[Passage, Doc]]:
        for passage in passages:
            nlp = load_model(options.model)
            try:
                yield passage, _tokenized(nlp, passage, options.pretokenized)
            except RuledslError as error:
                if invalid is None:
                    raise
                invalid.add(error)

    names = _Names()
    for batch in sized(tokenized(), lambda pair: len(pair[1]), _PARSE_WORDS):
        yield _parse(batch, options, names)


def parse_sentences(sentences: Sequence[str], options: ReadOptions, source: str) -> Corpus:
    """A corpus with one sentence for each string. The offsets count in its `sentence` column."""
    passages = [Passage(source, None, " ".join(_words(sentence)), whole=True) for sentence in sentences]
    for number, passage in enumerate(passages, 1):
        if not passage.text:
            raise RuledslError(f"sentence {number} is empty", source)
    return concatenate(list(parse_passages(passages, options, None)))


def doc_batches(docs: Iterable[Doc], source: str, done: int = 0) -> Iterator[Corpus]:
    """Parsed Docs in batches. Sentences are numbered on from `done`."""
    for _, run in groupby(docs, lambda doc: id(doc.vocab)):
        for batch in sized(run, len, BATCH_WORDS):
            corpus = to_corpus(Tokens.of(batch), source, numbered(source, done))
            done += len(corpus)
            yield corpus


def from_docs(docs: Iterable[Doc], source: str) -> Corpus:
    """The sentences of parsed Docs, without white-space tokens. The offsets count in each Doc's text."""
    return concatenate(list(doc_batches(docs, source)))
