"""The word lists that all suggested rules share, learned from one training set.

A transparent noun stands in for an argument, as "therapy" does in "a rash after penicillin therapy".
Stepping over such nouns turns many long, rare paths into a few short, common ones.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.arrays import Bools
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.entities import Mentions
from ruledsl.synthesis.induction.entity_types import type_names
from ruledsl.synthesis.induction.seeds import Case, Seed
from ruledsl.synthesis.trees import texts

SHARE = 0.15  # of a word's uses: if it fills a slot in fewer it is barred from it, and otherwise it is a name
BARRED_USES = 4
NAME_USES = 2
TYPED_SHARE = 0.7  # of the arguments: if so many are mentions, their types say more than a list of names
LEAST_SENTENCES = 3  # for a transparent noun, or a way to attach to one
MOST_ATTACHMENTS = 6
_LONGEST_ATTACHMENT = 3

Attachment = tuple[str, ...]  # the labels from an argument up to a noun


class TransparentNouns(NamedTuple):
    attachments: tuple[Attachment, ...] = ()
    words: tuple[str, ...] = ()


class WordLists(NamedTuple):
    """Each pair has an entry for the subject and one for the object."""

    attribute: str = "lemma"  # what the words are
    transparent: tuple[TransparentNouns, TransparentNouns] = (TransparentNouns(), TransparentNouns())
    barred: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())
    names: tuple[str, ...] = ()  # known arguments, for domains in which the path alone says too little
    types: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())  # of entities, which then replace the names


def word_attribute(corpus: Corpus) -> str:
    return "lemma" if any(corpus.column("lemma").vocabulary.strings) else "lower"


def nouns_of(corpus: Corpus) -> list[str | None]:
    """The word of each token that is a noun."""
    nominal = corpus.column("pos").strings().is_in(["NOUN", "PROPN"])
    return corpus.column(word_attribute(corpus)).strings().set(~nominal, None).to_list()


def learn_word_lists(
    cases: Sequence[Case], corpus: Corpus, sentences: Bools, nouns: list[str | None], mentions: Mentions
) -> WordLists:
    own = [case for case in cases if sentences[case.sentence]]
    subject, object_ = (
        _transparent(
            (case.sentence, *above) for case in own for above in islice(_above(case.seed, end, nouns), 2)
        )
        for end in (0, 1)
    )
    attribute = word_attribute(corpus)
    words = corpus.column(attribute)
    heads = [case.seed.nodes[0] for case in own], [case.seed.nodes[case.seed.skeleton.length] for case in own]
    uses = np.bincount(words.codes[sentences.take(corpus.sentence)], minlength=len(words.vocabulary))
    filled = [np.bincount(words.codes[sorted(set(each))], minlength=len(uses)) for each in heads]
    either = np.bincount(words.codes[sorted({*heads[0], *heads[1]})], minlength=len(uses))

    def listed(marks: Bools) -> tuple[str, ...]:
        return tuple(sorted(words.vocabulary.strings[code] for code in marks.nonzero()[0]))

    barred = [listed((uses >= BARRED_USES) & (each < SHARE * uses)) for each in filled]
    names = listed((either >= NAME_USES) & (either >= SHARE * uses))
    types = [_types(each, mentions) for each in heads]
    return WordLists(attribute, (subject, object_), (barred[0], barred[1]), names, (types[0], types[1]))


def _types(heads: list[int], mentions: Mentions) -> tuple[str, ...]:
    """The entity types of these arguments, if most have one."""
    found = mentions.frame.with_columns(head=mentions.head).filter(np.isin(mentions.head, heads))
    found = found.filter(pl.col("head").n_unique().over("kind") >= LEAST_SENTENCES)
    enough = found["head"].n_unique() >= TYPED_SHARE * len(set(heads))
    return type_names(mentions, found["kind"]) if enough else ()


def _above(seed: Seed, end: int, nouns: list[str | None]) -> Iterator[tuple[Attachment, str]]:
    """The nouns that the path climbs to from one end, each with the way up from the last."""
    length = seed.skeleton.length
    edges, nodes = seed.skeleton.edges[:length], seed.nodes[1:length]
    labels: Attachment = ()
    for edge, node in zip(edges[::-1], nodes[::-1], strict=False) if end else zip(edges, nodes, strict=False):
        labels += texts(edge.labels)
        if edge.direction != "<>"[end] or len(labels) > _LONGEST_ATTACHMENT:
            return
        if (word := nouns[node]) is not None:
            yield labels, word
            labels = ()


def _transparent(seen: Iterable[tuple[int, Attachment, str]]) -> TransparentNouns:
    """From the nouns above labelled arguments, each with its sentence and its attachment."""
    rows = sorted({row for row in seen if "conj" not in row[1]})
    ways = Counter(way for _, way in dict.fromkeys((sentence, way) for sentence, way, _ in rows))
    words = Counter(word for _, word in {(sentence, word) for sentence, _, word in rows})
    found = TransparentNouns(
        tuple(way for way, count in ways.most_common(MOST_ATTACHMENTS) if count >= LEAST_SENTENCES),
        tuple(sorted(word for word, count in words.items() if count >= LEAST_SENTENCES)),
    )
    return found if all(found) else TransparentNouns()


def shortenings(seed: Seed, lists: WordLists, nouns: list[str | None]) -> Iterator[Seed]:
    """The seed, and what is left of it after stepping over one or more transparent nouns at either end."""
    cuts = [0], [0]
    for end, (attachments, words) in enumerate(lists.transparent):
        for labels, word in _above(seed, end, nouns):
            if labels not in attachments or word not in words:
                break
            cuts[end].append(cuts[end][-1] + len(labels))
    for front in cuts[0]:
        for back in cuts[1]:
            if front + back < seed.skeleton.length and (short := seed.shortened(front, back)):
                yield short
