"""Parsing one shard: the unit of text that a worker is sent and that the cache keeps."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence, Set
from hashlib import sha256
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import normalize

import numpy as np

from ruledsl import limits
from ruledsl.arrays import Ints
from ruledsl.corpus.batching import empty_corpus
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.formats.stored import FORMAT
from ruledsl.corpus.text.components import Needs
from ruledsl.corpus.text.models import Model, load_exactly
from ruledsl.corpus.text.pipeline import annotate
from ruledsl.corpus.tokens import to_corpus
from ruledsl.errors import LimitError, RuledslError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc


def even_spacing(text: str) -> str:
    """The text in NFC with single spaces, which is what models are trained on."""
    return " ".join(normalize("NFC", text).split())


class ShardText(NamedTuple):
    """An evenly spaced text to parse."""

    text: str
    whole: bool  # it is exactly one sentence
    spans: Sequence[tuple[int, int]] = ()  # Each is whole tokens of one sentence.

    @classmethod
    def of(cls, text: str, whole: bool, spans: Sequence[tuple[int, int]]) -> ShardText:
        """No span may have white space at either end."""
        if not spans:
            return cls(even_spacing(text), whole)
        cuts = sorted({len(text) - len(text.lstrip()), *chain.from_iterable(spans), len(text.rstrip())})
        parts = [re.sub(r"\s+", " ", normalize("NFC", text[left:right])) for left, right in pairwise(cuts)]
        moved = dict(zip(cuts, accumulate(map(len, parts), initial=0), strict=True))
        return cls("".join(parts), whole, sorted({(moved[start], moved[end]) for start, end in spans}))


class Shard(NamedTuple):
    """Some texts to parse, with all the settings that affect the result."""

    texts: list[ShardText]
    model: Model
    pretokenized: bool
    needs: Needs
    cacheable: bool = True

    def cache_keys(self) -> list[str]:
        """Its own name in the cache, then those of the fuller parses that would serve as well."""
        content = ascii((FORMAT, self.model.digest, self.pretokenized, self.texts))
        digest = sha256(content.encode()).hexdigest()
        return [f"{digest}-{''.join(str(int(need)) for need in needs)}" for needs in self.needs.or_more()]


class ParsedShard(NamedTuple):
    """The result of parsing a shard."""

    corpus: Corpus  # each sentence's id is the number of its text in the shard
    faults: dict[int, RuledslError]  # the texts that were left out
    fresh: bool = True  # not from the cache


def _split_at(doc: Doc, cuts: Set[int]) -> Doc:
    """The doc with a token boundary at each of these offsets. A hyphen or slash at one stands alone."""
    from spacy.tokens import Doc

    if not (inner := sorted(cuts - {edge for token in doc for edge in (token.idx, token.idx + len(token))})):
        return doc
    text = doc.text
    inner = sorted({*inner, *(cut + 1 for cut in inner if text[cut] in "-/")})
    inner = sorted({*inner, *(cut - 1 for cut in inner if text[cut - 1] in "-/")})
    words: list[str] = []
    spaces, norms = [], {}
    for token in doc:
        first, end = token.idx, token.idx + len(token)
        within = inner[bisect_right(inner, first) : bisect_left(inner, end)]
        if not within:
            norms[len(words)] = token.norm_
        words += [text[left:right] for left, right in pairwise([first, *within, end])]
        spaces += [False] * len(within) + [bool(token.whitespace_)]
    doc = Doc(doc.vocab, words, spaces)
    for index, norm in norms.items():
        doc[index].norm_ = norm
    return doc


def _tokenized(nlp: Language, given: ShardText, pretokenized: bool) -> Doc:
    from spacy.tokens import Doc

    text, whole, spans = given
    words = text.split(" ")
    if max(map(len, words)) > limits.WORD_CHARACTERS:
        raise LimitError(f"this text has more than {limits.WORD_CHARACTERS:,} characters with no space")
    if surrogate := re.search("[\ud800-\udfff]", text):
        raise RuledslError(f"U+{ord(surrogate[0]):X} is not a character")
    too_long = LimitError(f"this sentence has more than {limits.SENTENCE_WORDS:,} words")
    if len(words) > limits.SENTENCE_WORDS:
        raise too_long
    doc = Doc(nlp.vocab, words) if pretokenized else nlp.tokenizer(text)
    if spans:
        doc = _split_at(doc, set(chain.from_iterable(spans)))
    if whole and len(doc) > limits.SENTENCE_WORDS:
        raise too_long
    if whole or spans:
        sentence_starts = np.full(len(doc), -1 if whole else 0)
        for first, end in doc.to_array("IDX").astype(np.intp).searchsorted(spans).tolist():
            sentence_starts[first + 1 : end] = -1
        sentence_starts[0] = 1
        doc.from_array(["SENT_START"], sentence_starts.astype(np.uint64))  # type: ignore[arg-type]
    return doc


def parse_shard(shard: Shard) -> ParsedShard:
    nlp = load_exactly(shard.model)
    docs: dict[int, Doc] = {}
    faults: dict[int, RuledslError] = {}
    for row, text in enumerate(shard.texts):
        try:
            docs[row] = _tokenized(nlp, text, shard.pretokenized)
        except RuledslError as error:
            faults[row] = error
    if not docs:
        return ParsedShard(empty_corpus(), faults)
    rows = list(docs)

    def name(owners: Ints) -> tuple[list[str], list[str]]:
        return ["<text>"] * len(owners), [str(rows[owner]) for owner in owners.tolist()]

    single = np.array([shard.texts[row].whole for row in rows])
    return ParsedShard(
        to_corpus(annotate(nlp, list(docs.values()), shard.needs), "<text>", name, single), faults
    )
