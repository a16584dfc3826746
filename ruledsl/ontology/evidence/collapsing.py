"""Collapsing each mention into one token, so that the clue rules need not know how long a name is.

The engine's merge would not do: a merged node has its head word's attributes, and `unless` sees its words.
"""

from __future__ import annotations

from collections.abc import Set

import numpy as np
import polars as pl

from ruledsl.arrays import Bools, Ints, changes, offsets, ranges
from ruledsl.corpus.columns import Column, encode
from ruledsl.corpus.corpus import Corpus, Enhanced
from ruledsl.ontology.evidence.term_mentions import Spans

# A parser takes the foreign prepositions in a name for nouns.
_STOPS = {",", "(", ":", "de", "di", "da", "do", "du", "del", "des"}
_FEATURES = ("", "ClassNoun=Yes", "NameLength=Short", "NameLength=Long")


def _overwritten(column: Column, tokens: Ints, strings: pl.Series) -> Column:
    new, seen = encode(strings)
    codes, vocabulary = encode([*column.vocabulary.strings, *seen.strings])
    result = column.codes.copy()
    result[tokens] = codes[len(column.vocabulary) :].take(new)
    return Column.encoded(result, vocabulary)


def _head_phrases(corpus: Corpus, spans: Spans) -> Spans:
    """Each span up to its first preposition, article, comma or bracket, less any final numbers."""
    row, token = ranges(spans.first, spans.size)
    pos, form = corpus.column("pos"), corpus.column("form")
    is_word = form.take(token).apply(lambda word: word[:1].isalpha())
    stop = pos.among({"ADP", "DET"}, token) | form.among(_STOPS, token)
    stops = (stop & ~changes(row)).cumsum()
    inside = is_word & (stops == stops.take(offsets(spans.size).take(row)))
    size = np.ones(len(spans.size), np.intp)
    np.maximum.at(size, row[inside], (token - spans.first.take(row) + 1)[inside])
    return spans._replace(last=spans.first + size - 1)


def collapse(
    corpus: Corpus, spans: Spans, indirect: Bools, terms: int, class_nouns: Set[str]
) -> tuple[Corpus, Ints]:
    """The corpus with each span as one word, and each of its words' entity, or -1.

    The word has the place and the attributes of the span's highest token. A term, which is an entity
    below `terms`, is a proper noun. A name's lemma is its head phrase: "Nobel Prize" for
    "Nobel Prize in Physics". The features `NameLength` and `ClassNoun` are added.

    An `indirect` span is an abbreviation or a pronoun, whose entity label says nothing of the term: parsers
    take most acronyms for organisations.
    """
    row, token = ranges(spans.first, spans.size)
    order = np.lexsort((-token, corpus.depth.take(token), row))
    top = token.take(order[changes(row.take(order))])
    node = np.append(np.arange(len(corpus.head)), -1)
    node[token] = top.take(row)
    kept = np.flatnonzero(node[:-1] == np.arange(len(corpus.head)))
    moved = np.full(len(node), -1)
    moved[kept] = np.arange(len(kept))
    moved = moved.take(node)
    place, last = moved.take(top), spans.last
    entity = np.full(len(kept), -1)
    entity[place] = spans.entity

    columns = {name: column.take(kept) for name, column in corpus.columns.items()}
    texts = pl.Series(corpus.texts(spans.first, spans.last), dtype=pl.String)
    heads = pl.Series(corpus.texts(*_head_phrases(corpus, spans)[:2]), dtype=pl.String)
    # A catalogue tells namesakes apart by their kind, as in "Mercury (planet)".
    heads = texts.str.extract(r"\( ?(\p{Ll}[^()]*?) ?\)$").fill_null(heads).str.replace_all("-", " ")
    columns["lemma"] = _overwritten(columns["lemma"], place, heads)
    columns["form"] = _overwritten(columns["form"], place, texts)
    proper = place[(spans.entity < terms) | (spans.size > 1)]
    columns["pos"] = _overwritten(columns["pos"], proper, pl.repeat("PROPN", len(proper), eager=True))

    columns["ent"] = _overwritten(
        columns["ent"], place[indirect], pl.Series([""] * indirect.sum(), dtype=pl.String)
    )

    feature = np.zeros(len(kept), np.intp)  # an index into _FEATURES
    for column in corpus.column("form"), corpus.column("lemma"):
        feature |= column.take(kept).apply(lambda word: word.lower() in class_nouns)
    is_long = (spans.size > 1) | heads.str.contains(" ", literal=True).to_numpy()
    pronoun = indirect & corpus.column("pos").among(["PRON"], top)
    feature[place] = np.where((spans.entity < terms) & ~pronoun, 2 + is_long, 0)
    feats = columns["feats"]
    codes, vocabulary = encode(
        f"{old}|{new}".strip("|") for old in feats.vocabulary.strings for new in _FEATURES
    )
    columns["feats"] = Column.encoded(codes.take(feats.codes * len(_FEATURES) + feature), vocabulary)

    space, begin, end = corpus.space.take(kept), corpus.begin.take(kept), corpus.end.take(kept)
    space[place], begin[place], end[place] = corpus.space[last], corpus.begin[spans.first], corpus.end[last]
    head, dependent, label = corpus.enhanced
    return Corpus(
        corpus.sentences,
        kept.searchsorted(corpus.starts),
        moved.take(corpus.head.take(kept)),
        columns,
        space,
        begin,
        end,
        enhanced=Enhanced(moved.take(head), moved.take(dependent), label),
        parser=corpus.parser,
        fields=corpus.fields,
    ), entity
