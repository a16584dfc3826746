"""Parsing one shard: the unit of text that a worker is sent and that the cache keeps."""

from __future__ import annotations

import re
from hashlib import sha256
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


class Shard(NamedTuple):
    """Some texts to parse, with all the settings that affect the result."""

    texts: list[tuple[str, bool]]  # evenly spaced, each with whether it is exactly one sentence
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


def _tokenized(nlp: Language, text: str, whole: bool, pretokenized: bool) -> Doc:
    from spacy.tokens import Doc

    words = text.split(" ")
    if max(map(len, words)) > limits.WORD_CHARACTERS:
        raise LimitError(f"this text has more than {limits.WORD_CHARACTERS:,} characters with no space")
    if surrogate := re.search("[\ud800-\udfff]", text):
        raise RuledslError(f"U+{ord(surrogate[0]):X} is not a character")
    if len(words) <= limits.SENTENCE_WORDS:
        doc = Doc(nlp.vocab, words) if pretokenized else nlp.tokenizer(text)
        if not whole or len(doc) <= limits.SENTENCE_WORDS:
            if whole:
                sentence_starts = np.full(len(doc), -1)
                sentence_starts[0] = 1
                doc.from_array(["SENT_START"], sentence_starts.astype(np.uint64))  # type: ignore[arg-type]
            return doc
    raise LimitError(f"this sentence has more than {limits.SENTENCE_WORDS:,} words")


def parse_shard(shard: Shard) -> ParsedShard:
    nlp = load_exactly(shard.model)
    docs: dict[int, Doc] = {}
    faults: dict[int, RuledslError] = {}
    for row, (text, whole) in enumerate(shard.texts):
        try:
            docs[row] = _tokenized(nlp, text, whole, shard.pretokenized)
        except RuledslError as error:
            faults[row] = error
    if not docs:
        return ParsedShard(empty_corpus(), faults)
    rows = list(docs)

    def name(owners: Ints) -> tuple[list[str], list[str]]:
        return ["<text>"] * len(owners), [str(rows[owner]) for owner in owners.tolist()]

    single = np.array([shard.texts[row][1] for row in rows])
    return ParsedShard(
        to_corpus(annotate(nlp, list(docs.values()), shard.needs), "<text>", name, single), faults
    )
