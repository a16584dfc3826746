"""The word lists that all suggested rules share, learned from one training set."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ruledsl.arrays import Bools
from ruledsl.corpus.columns import Column
from ruledsl.corpus.corpus import Corpus
from ruledsl.induction.carriers import Carriers, climbs, learn_carriers
from ruledsl.induction.seeds import Case

# A word is barred from a slot if it is this common and fills the slot in under this share of its uses.
BARRED_USES = 4
BARRED_SHARE = 0.1


class Vocabulary(NamedTuple):
    """Each pair has an entry for the subject and one for the object."""

    attribute: str = "lemma"  # what the words are
    carriers: tuple[Carriers, Carriers] = (Carriers(), Carriers())
    barred: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())


def word_attribute(corpus: Corpus) -> str:
    return "lemma" if any(corpus.column("lemma").vocabulary.strings) else "lower"


def nouns_of(corpus: Corpus) -> list[str | None]:
    """The word of each token that is a noun."""
    nominal = corpus.column("pos").strings().is_in(["NOUN", "PROPN"])
    return corpus.column(word_attribute(corpus)).strings().set(~nominal, None).to_list()


def learn_vocabulary(
    cases: Sequence[Case], corpus: Corpus, sentences: Bools, nouns: list[str | None]
) -> Vocabulary:
    own = [case for case in cases if sentences[case.sentence]]
    subject, object_ = (
        learn_carriers(
            (case.sentence, climb) for case in own for climb in islice(climbs(case.seed, end, nouns), 2)
        )
        for end in (0, 1)
    )
    words, counted = corpus.column(word_attribute(corpus)), sentences.take(corpus.sentence)
    heads = [case.seed.nodes[0] for case in own], [case.seed.nodes[case.seed.skeleton.length] for case in own]
    return Vocabulary(
        word_attribute(corpus),
        (subject, object_),
        (_barred(words, counted, heads[0]), _barred(words, counted, heads[1])),
    )


def _barred(words: Column, counted: Bools, heads: list[int]) -> tuple[str, ...]:
    uses = np.bincount(words.codes[counted], minlength=len(words.vocabulary))
    filled = np.bincount(words.codes[sorted(set(heads))], minlength=len(uses))
    barred = (uses >= BARRED_USES) & (filled < BARRED_SHARE * uses)
    return tuple(sorted(words.vocabulary.strings[code] for code in barred.nonzero()[0]))
