"""Finding names in a corpus, and making each one a single word for the clue rules."""

from __future__ import annotations

from collections.abc import Set
from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.arrays import NO_INTS, Bools, Ints, changes, offsets, ranges
from ruledsl.corpus.columns import Column, Values, encode
from ruledsl.corpus.corpus import Corpus, Enhanced
from ruledsl.corpus.joining import spell

_FEATURES = ("", "ClassNoun=Yes", "NameLength=Short", "NameLength=Long")


class Spans(NamedTuple):
    """Runs of tokens, each with what it names."""

    first: Ints
    size: Ints
    entity: Ints

    def take(self, rows: Ints | Bools) -> Spans:
        return Spans(self.first[rows], self.size[rows], self.entity[rows])

    def texts(self, corpus: Corpus) -> list[str]:
        tokens, form = ranges(self.first, self.size)[1], corpus.column("form")
        return spell(form.vocabulary.strings, form.codes[tokens], corpus.space[tokens], offsets(self.size))


def _ascii(text: str) -> str:
    """A spelling in which characters and bytes count alike, since Polars' offsets may be either."""
    return text.replace("’", "'").encode("ascii", "backslashreplace").decode()


def without_class_noun(word: str, class_nouns: Set[str]) -> str:
    """
    >>> without_class_noun("Megaline-Einheit", {"einheit"}), without_class_noun("Rolls-Royce", {"einheit"})
    ('Megaline', 'Rolls-Royce')
    """
    name, _, noun = word.rpartition("-")
    return name if name and noun.lower() in class_nouns else word


def find_mentions(corpus: Corpus, names: pl.DataFrame, class_nouns: Set[str]) -> Spans:
    """Where each `name` of an `entity` stands, in order. The longest wins, and then the earliest row."""
    # Tokenised text has spaces round punctuation: "Albany , Georgia".
    apart = (
        pl.col("name")
        .str.replace_all(r"\s*([^\w\s.])\s*", " $1 ")
        .str.replace_all(" +", " ")
        .str.strip_chars()
    )
    patterns = pl.concat([names, names.with_columns(apart)])
    patterns = patterns.with_columns(name=pl.Series([*map(_ascii, patterns["name"])], dtype=pl.String))
    patterns = patterns.unique("name", keep="first", maintain_order=True)
    if not len(patterns) or not len(corpus):
        return Spans(NO_INTS, NO_INTS, NO_INTS)
    form = corpus.column("form")
    words = [_ascii(word) for word in form.vocabulary.strings]
    text = pl.Series(["\n".join(spell(words, form.codes, corpus.space, corpus.starts))])
    gap = corpus.space.copy()
    gap[corpus.starts[1:] - 1] = True
    length = np.array([len(word) for word in words]).take(form.codes)
    begin = offsets(length + gap)[:-1]
    wanted = patterns["name"].implode()
    start = text.str.find_many(wanted, overlapping=True)[0].to_numpy().astype(np.intp)
    found = text.str.extract_many(wanted, overlapping=True)[0]
    end = start + found.str.len_bytes().to_numpy()
    first, last = begin.searchsorted(start, "right") - 1, begin.searchsorted(end) - 1
    # "Jr" is found in the token "Jr.", and "Megaline" in "Megaline-Einheit".
    stems = (without_class_noun(word, class_nouns).removesuffix(".") for word in form.vocabulary.strings)
    stem = np.array([len(_ascii(word)) for word in stems]).take(form.codes.take(last))
    reach = end - begin.take(last)
    whole = (begin.take(first) == start) & ((reach == length.take(last)) | (reach == stem))
    pattern = found.filter(whole).cast(pl.Enum(patterns["name"])).to_physical().to_numpy()
    spans = Spans(first[whole], (last - first + 1)[whole], patterns["entity"].to_numpy().take(pattern))
    return _apart(spans.take(np.lexsort((pattern, spans.first, (start - end)[whole]))), len(corpus.head))


def _apart(spans: Spans, tokens: int) -> Spans:
    """Those that no earlier row among the kept ones overlaps, in the order of the text."""
    kept = np.zeros(len(spans.first), bool)
    row, token = ranges(spans.first, spans.size)
    owner, taken = np.empty(tokens, np.intp), np.zeros(tokens, bool)
    while len(row):
        owner[token[::-1]] = row[::-1]
        wins = np.bincount(row, owner.take(token) != row).take(row) == 0
        kept[row[wins]] = taken[token[wins]] = True
        free = np.bincount(row, taken.take(token)).take(row) == 0
        row, token = row[free], token[free]
    spans = spans.take(kept)
    return spans.take(spans.first.argsort())


def _overwritten(column: Column, tokens: Ints, strings: pl.Series) -> Column:
    new, seen = encode(strings)
    codes, vocabulary = encode([*column.vocabulary.strings, *seen.strings])
    result = column.codes.copy()
    result[tokens] = codes[len(column.vocabulary) :].take(new)
    return Column.encoded(result, vocabulary)


def _stems(corpus: Corpus, spans: Spans) -> Spans:
    """Each span up to its first preposition, comma or bracket, and less the numbers that it ends in."""
    row, token = ranges(spans.first, spans.size)
    pos, form = corpus.column("pos"), corpus.column("form")
    is_word = np.array([word[:1].isalpha() for word in form.vocabulary.strings], bool).take(
        form.codes.take(token)
    )
    stop = pos.vocabulary.mask(Values(frozenset({"ADP"}))).take(pos.codes.take(token))
    stop |= form.vocabulary.mask(Values(frozenset(",(:"))).take(form.codes.take(token))
    stops = (stop & ~changes(row)).cumsum()
    inside = is_word & (stops == stops.take(offsets(spans.size).take(row)))
    size = np.ones(len(spans.size), np.intp)
    np.maximum.at(size, row[inside], (token - spans.first.take(row) + 1)[inside])
    return spans._replace(size=size)


def collapse(corpus: Corpus, spans: Spans, terms: int, class_nouns: Set[str]) -> tuple[Corpus, Ints]:
    """The corpus with each span as one word, and each of its words' entity, or -1.

    The word has the place and the attributes of the span's highest token. A term, which is an entity
    below `terms`, is a proper noun. A name's lemma is its head phrase: "Nobel Prize" for
    "Nobel Prize in Physics". The features `NameLength` and `ClassNoun` are added.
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
    place, last = moved.take(top), spans.first + spans.size - 1
    entity = np.full(len(kept), -1)
    entity[place] = spans.entity

    columns = {name: column.take(kept) for name, column in corpus.columns.items()}
    stems = pl.Series(_stems(corpus, spans).texts(corpus), dtype=pl.String).str.replace_all("-", " ")
    columns["lemma"] = _overwritten(columns["lemma"], place, stems)
    columns["form"] = _overwritten(columns["form"], place, pl.Series(spans.texts(corpus), dtype=pl.String))
    proper = place[(spans.entity < terms) | (spans.size > 1)]
    columns["pos"] = _overwritten(columns["pos"], proper, pl.repeat("PROPN", len(proper), eager=True))

    feature = np.zeros(len(kept), np.intp)
    for column in corpus.column("form"), corpus.column("lemma"):
        listed = np.array([word.lower() in class_nouns for word in column.vocabulary.strings], np.intp)
        feature |= listed.take(column.codes.take(kept))
    is_long = (spans.size > 1) | stems.str.contains(" ", literal=True).to_numpy()
    feature[place] = np.where(spans.entity < terms, 2 + is_long, 0)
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
    ), entity
