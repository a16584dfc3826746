"""Term discovery: the names in a corpus that the ontology lacks, for when no terms are given."""

from __future__ import annotations

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Bools, ranges
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.knowledge.tables import Knowledge
from ruledsl.ontology import knowledge_base
from ruledsl.ontology.evidence.term_mentions import abbreviated, marked_entities, named, without_class_noun

# Entity labels of things that are not named individuals.
_UNNAMED = {"CARDINAL", "DATE", "MONEY", "NORP", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}


def _proper_names(corpus: Corpus) -> list[str]:
    """Each run of proper nouns, with its hyphens and numbers and the small words inside an entity.

    Where the input marks an entity, its own bounds count.
    """
    form, pos, ent = map(corpus.column, ("form", "pos", "ent"))

    def after(marks: Bools) -> Bools:
        return np.roll(marks, 1) & ~corpus.is_first

    def before(marks: Bools) -> Bools:
        return np.roll(marks & ~corpus.is_first, -1)

    unnamed = ent.apply(_UNNAMED.__contains__)
    entity = ent.apply(bool) & ~unnamed
    nominal = pos.apply("PROPN".__eq__) | (entity & pos.apply({"NOUN", "ADJ", "X"}.__contains__))
    name = nominal & form.apply(lambda word: word != word.lower()) & ~unnamed
    number = form.apply(lambda word: word[:1].isdigit())
    name |= number & after(name) & (corpus.head == np.arange(len(name)) - 1) & ~unnamed
    # A number is part of the name that it stands before and depends on: "200 Public Square".
    name |= number & before(name) & (corpus.head > np.arange(len(name))) & name.take(corpus.head)
    hyphen = form.apply("-".__eq__) & after(name & ~corpus.space) & ~corpus.space & before(name | number)
    name |= hyphen | after(hyphen)
    small = entity & pos.apply({"ADP", "DET", "PROPN", "X"}.__contains__) & ~name
    name |= small & (after(name) | after(small & after(name))) & (before(name) | before(small & before(name)))
    start, end = (each.to_numpy() for each in marked_entities(corpus).select("first", "last"))
    name[ranges(start, end - start + 1)[1]] = False
    first, last = np.flatnonzero(name & ~after(name)), np.flatnonzero(name & ~before(name))
    return list(dict.fromkeys(corpus.texts(first, last)))


def _marked_names(corpus: Corpus, knowledge: Knowledge) -> list[str]:
    """The names of the entities that the input marks: one for each id that is no known instance's."""
    marked = marked_entities(corpus).filter(~col("type").is_in(_UNNAMED))
    marked = marked.filter(~col("id").is_in(knowledge.types["iri"].implode()))
    marked = marked.filter((col("id") == "") | col("id").is_first_distinct())
    return corpus.texts(marked["first"].to_numpy(), marked["last"].to_numpy())


def unknown_names(corpus: Corpus, knowledge: Knowledge) -> list[str]:
    """The corpus's names that the ontology lacks, and the terms of earlier runs that it mentions."""
    learned = knowledge_base.learned_terms(knowledge.statements)
    fixed = knowledge.instance_labels.join(learned, on="iri", how="anti")["name"].to_list()
    labels = {*knowledge.class_labels["label"], *knowledge.property_labels["label"]}
    found = [without_class_noun(name, knowledge.class_nouns) for name in _proper_names(corpus)]
    found += _marked_names(corpus, knowledge)
    found = [name for name in found if name.lower() not in labels and len(name.rstrip(".")) > 1]
    # "President Bush" is left out if "Bush" is a name too.
    bare = {*fixed, *learned["name"], *found}
    parts = ((name, *name.partition(" ")[::2]) for name in found)
    found = [name for name, title, rest in parts if title.lower() not in labels or rest not in bare]
    names = pl.DataFrame({"name": [*fixed, *learned["name"], *found]}, {"name": pl.String})
    # A name is left out if it only occurs inside a longer one, or as another's abbreviation.
    spans = named(corpus, names.with_columns(entity=pl.int_range(pl.len())), knowledge.class_nouns)
    short, _ = abbreviated(corpus, spans)
    seen = np.unique(spans.entity[~(np.isin(spans.first, short.first) & np.isin(spans.last, short.last))])
    return sorted(names["name"].gather(seen[seen >= len(fixed)]))
