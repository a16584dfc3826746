"""Keeping the triples that a second model's parse also gives. Two models seldom make the same mistake."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress, pairwise
from typing import TYPE_CHECKING

import numpy as np

from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.batching import concatenate
from ruledsl.corpus.corpus import Corpus, Enhanced
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.text.models import Model, describe_model
from ruledsl.corpus.text.parsing import parse_sentences
from ruledsl.engine.triples import Triples
from ruledsl.errors import RuledslError, RuledslWarning

if TYPE_CHECKING:
    from ruledsl.api.rules import Rules

_PARSED = frozenset({"lemma", "pos", "tag", "feats", "dep"})


def _words(corpus: Corpus) -> list[list[str]]:
    forms = corpus.columns["form"].strings().to_list()
    return [forms[first:end] for first, end in pairwise(corpus.starts.tolist())]


def reparsed(corpus: Corpus, model: str) -> Corpus:
    """The corpus with a model's tags and trees. Its tokens, entities and documents stay."""
    options, source = ReadOptions(model=model, attributes=_PARSED), corpus.sentences["source"][0]
    # Models read spacing too, so tokens are forced on one only where its own are different.
    words, free = _words(corpus), parse_sentences(corpus.sentences["sentence"].to_list(), options, source)
    same = np.array([ours == theirs for ours, theirs in zip(words, _words(free), strict=True)])
    parts = [free.take(same.nonzero()[0])]
    if texts := [" ".join("_".join(word.split()) or "_" for word in each) for each in compress(words, ~same)]:
        parts.append(parse_sentences(texts, replace(options, pretokenized=True), source))
    parse = concatenate(parts)
    original = np.argsort(~same.take(corpus.sentence), kind="stable")  # of each token of `parse`
    order = original.argsort()
    return replace(
        corpus,
        head=np.append(original, -1).take(parse.head.take(order)),
        columns={**corpus.columns, **{name: parse.columns[name].take(order) for name in _PARSED}},
        enhanced=Enhanced(),
        parser=free.parser,
    )


def agreed(rules: Rules, found: Iterable[Triples], model: str) -> Iterator[Triples]:
    """Of the triples that the rules found, those that they also find in the model's parse."""
    second = describe_model(model)
    for triples in filter(len, found):
        _check(triples.corpus, second)
        sentences = rules.ruleset.context(triples.corpus, np.unique(triples.sentence))
        corpus = reparsed(triples.corpus.take(sentences), model)
        suited = rules.suited(corpus)
        suited.vet(corpus)
        again = suited.ruleset.frame(corpus)
        given = set(zip(sentences[again["sentence_index"]], again.select(SLOTS).rows(), strict=True))
        kept = np.array([each in given for each in zip(triples.sentence, triples.texts(), strict=True)])
        yield replace(
            triples, sentence=triples.sentence[kept], row=triples.row[kept], rule_set=triples.rule_set[kept]
        )


def _check(corpus: Corpus, model: Model) -> None:
    if corpus.language not in (None, model.language):
        raise RuledslError(
            f"--agree: `{model.name}` is not a model for the text's language, `{corpus.language}`"
        )
    if corpus.parser == model.version:
        message = f"--agree: {model.version} also parsed the text; give another model"
        warnings.warn(message, RuledslWarning, stacklevel=3)
