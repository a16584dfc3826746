"""The word lists that all suggested rules share, learned from one training set."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ruledsl.arrays import Bools
from ruledsl.corpus.corpus import Corpus
from ruledsl.synthesis.induction.carriers import Carriers, climbs, learn_carriers
from ruledsl.synthesis.induction.seeds import Case

SHARE = 0.15  # of a word's uses: if it fills a slot in fewer it is barred from it, and otherwise it is a name
BARRED_USES = 4
NAME_USES = 2


class Vocabulary(NamedTuple):
    """Each pair has an entry for the subject and one for the object."""

    attribute: str = "lemma"  # what the words are
    carriers: tuple[Carriers, Carriers] = (Carriers(), Carriers())
    barred: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())
    names: tuple[str, ...] = ()  # known arguments, for domains in which the path alone says too little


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
    return Vocabulary(attribute, (subject, object_), (barred[0], barred[1]), names)
