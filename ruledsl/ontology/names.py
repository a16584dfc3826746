"""The names in a corpus, for when no terms are given."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ruledsl.arrays import Bools
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.mentions import Spans

# Entity labels of things that are not named individuals.
_UNNAMED = {"CARDINAL", "DATE", "MONEY", "NORP", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}


def find_names(corpus: Corpus) -> list[str]:
    """Each run of proper nouns, with its hyphens and numbers and the small words inside an entity."""

    def where(attribute: str, test: Callable[[str], bool]) -> Bools:
        column = corpus.column(attribute)
        return np.array([test(string) for string in column.vocabulary.strings], bool).take(column.codes)

    opens = np.zeros(len(corpus.head), bool)
    opens[corpus.starts[:-1]] = True

    def after(marks: Bools) -> Bools:
        return np.roll(marks, 1) & ~opens

    def before(marks: Bools) -> Bools:
        return np.roll(marks & ~opens, -1)

    unnamed = where("ent", _UNNAMED.__contains__)
    entity = where("ent", bool) & ~unnamed
    nominal = where("pos", "PROPN".__eq__) | (entity & where("pos", {"NOUN", "ADJ", "X"}.__contains__))
    name = nominal & where("form", lambda form: form != form.lower()) & ~unnamed
    number = where("form", lambda form: form[:1].isdigit())
    name |= number & after(name) & (corpus.head == np.arange(len(name)) - 1) & ~unnamed
    # A number is part of the name that it stands before and depends on: "200 Public Square".
    name |= number & before(name) & (corpus.head > np.arange(len(name))) & name.take(corpus.head)
    hyphen = where("form", "-".__eq__) & after(name & ~corpus.space) & ~corpus.space & before(name | number)
    name |= hyphen | after(hyphen)
    small = entity & where("pos", {"ADP", "DET", "PROPN", "X"}.__contains__) & ~name
    name |= small & (after(name) | after(small & after(name))) & (before(name) | before(small & before(name)))
    first, last = np.flatnonzero(name & ~after(name)), np.flatnonzero(name & ~before(name))
    return list(dict.fromkeys(Spans(first, last - first + 1, first).texts(corpus)))
