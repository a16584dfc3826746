"""Parsing one shard: the unit of text that a worker is sent and that the cache keeps."""

from __future__ import annotations

import re
from collections.abc import Sequence
from hashlib import sha256
from itertools import accumulate, chain, pairwise
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from ruledsl.arrays import Ints
from ruledsl.corpus.batching import empty_corpus
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.formats.stored import FORMAT
from ruledsl.corpus.text.components import Needs
from ruledsl.corpus.text.models import Model, load_exactly
from ruledsl.corpus.text.pipeline import annotate, drop_unread_attributes
from ruledsl.corpus.text.tokenizing import Tokenized, finished, tokenized
from ruledsl.corpus.tokens import to_corpus
from ruledsl.errors import RuledslError

_TOKENIZING = 6  # Raise it when the same text gets other tokens, so that no cached parse has the old ones.
_MANY_CHARACTERS = 20_000  # Less text does not repay a look at all the pipeline's components.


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
        content = ascii((FORMAT, _TOKENIZING, self.model.digest, self.pretokenized, self.texts))
        digest = sha256(content.encode()).hexdigest()
        return [f"{digest}-{''.join(str(int(need)) for need in needs)}" for needs in self.needs.or_more()]


class ParsedShard(NamedTuple):
    """The result of parsing a shard."""

    corpus: Corpus  # each sentence's id is the number of its text in the shard
    faults: dict[int, RuledslError]  # the texts that were left out
    fresh: bool = True  # not from the cache


def parse_shard(shard: Shard) -> ParsedShard:
    nlp = load_exactly(shard.model)
    if sum(len(each.text) for each in shard.texts) > _MANY_CHARACTERS:
        drop_unread_attributes(nlp)
    docs: dict[int, Tokenized] = {}
    faults: dict[int, RuledslError] = {}
    for row, text in enumerate(shard.texts):
        try:
            docs[row] = tokenized(nlp, *text, shard.pretokenized)
        except RuledslError as error:
            faults[row] = error
    if not docs:
        return ParsedShard(empty_corpus(), faults)
    rows = list(docs)

    def name(owners: Ints) -> tuple[list[str], list[str]]:
        return ["<text>"] * len(owners), [str(rows[owner]) for owner in owners.tolist()]

    single = np.array([shard.texts[row].whole for row in rows])
    texts = list(docs.values())
    tokens = finished(annotate(nlp, [text.doc for text in texts], shard.needs), texts)
    return ParsedShard(to_corpus(tokens, "<text>", name, single), faults)
