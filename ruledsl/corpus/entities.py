"""The mentions of entities in a corpus: the input's, those of dictionaries, and the model's."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Ints, changes, ranges
from ruledsl.corpus.abbreviations import abbreviations
from ruledsl.corpus.columns import Column
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.dictionaries import Dictionary, longest
from ruledsl.corpus.punctuation import is_punctuation
from ruledsl.corpus.spans import ENTITY, ID_SEPARATOR, SPAN_SCHEMA
from ruledsl.lazy import lazy

# Where two sources mark the same words with one type, the first of these that has an id counts.
_GIVEN, _ABBREVIATION, _DICTIONARY, _MODEL = range(4)
# A mention has a row for each tested type that it is of. That is its `kind`, in lower case.
_KIND = col("kind")
_OWN_KIND = col("type").str.to_lowercase().alias("kind")
_SCHEMA = {name: SPAN_SCHEMA[name] for name in ("first", "last", "type", "id")}


class TypeDictionary(NamedTuple):
    """The terms of one entity type. The other fields are for a class of an ontology."""

    name: str
    dictionary: Dictionary
    classes: pl.DataFrame | None = None  # each `id` with each `kind`, and its own class's `type` and `iri`
    subtypes: pl.DataFrame | None = None  # each `name` of a class, in lower case, with each `kind`
    names: Sequence[str] = ()  # of the class and its subclasses


def span_heads(corpus: Corpus, first: Ints, last: Ints) -> Ints:
    """Each span's highest word, and the earliest on a tie. Punctuation comes after any other word."""
    row, token = ranges(first, last - first + 1)
    order = np.lexsort((corpus.depth.take(token), is_punctuation(corpus, token), row))
    heads: Ints = token.take(order)[changes(row)]
    return heads


class Mentions:
    """A row for each id of each mention, in the order of the text. It has the tokens `first` to `last`."""

    def __init__(self, corpus: Corpus, frame: pl.DataFrame) -> None:
        self.frame = frame
        self.first: Ints = frame["first"].to_numpy()
        self.last: Ints = frame["last"].to_numpy()
        self.head = span_heads(corpus, self.first, self.last)
        self._columns: dict[str, Column] = {}

    def __len__(self) -> int:
        return len(self.frame)

    def column(self, attribute: str) -> Column:
        """One of OF_MENTIONS."""
        if attribute not in self._columns:
            self._columns[attribute] = Column.of(self.frame[attribute].cast(pl.String))
        return self._columns[attribute]

    @lazy
    def kind(self) -> Column:
        """The tested type that the row stands for, in lower case."""
        return self.column("kind")


def tagged(corpus: Corpus) -> pl.DataFrame:
    """The entities in the columns `ent` and `iob`."""
    ent, every = corpus.column("ent"), np.arange(len(corpus.head))
    inside = ~ent.among([""], every)
    opens = corpus.column("iob").among(["B"], every) | changes(ent.codes) | corpus.is_first
    first, last = (inside & opens).nonzero()[0], (inside & np.roll(opens, -1)).nonzero()[0]
    return pl.DataFrame(
        {"first": first, "last": last, "type": ent.strings(first), "id": [""] * len(first)}, _SCHEMA
    )


def given(corpus: Corpus) -> pl.DataFrame:
    """The entities that the input marks as spans."""
    return corpus.spans.frame.filter(layer=ENTITY).select(*_SCHEMA)


def _listed(corpus: Corpus, listed: TypeDictionary) -> pl.DataFrame:
    first, last, row = listed.dictionary.find(corpus)
    kept = longest(first, last, len(corpus.head))
    ids = listed.dictionary.ids.gather(row[kept])
    found = pl.DataFrame(
        {"first": first[kept], "last": last[kept], "type": [listed.name] * len(ids), "id": ids}, _SCHEMA
    ).with_columns(_OWN_KIND)
    if listed.classes is None:
        return found
    found = found.with_columns(col("id").str.split(ID_SEPARATOR)).explode("id")
    classified = found.join(listed.classes, on="id", how="left", maintain_order="left")
    classified = classified.with_columns(
        **{own: pl.coalesce(f"{own}_right", own) for own in ("type", "kind")}
    )
    return classified.select(found.columns)


def _with_supertypes(rows: pl.DataFrame, dictionaries: Sequence[TypeDictionary]) -> pl.DataFrame:
    """Marked entities, each also of the kinds that an ontology has above its type."""
    rows = rows.with_columns(_OWN_KIND)
    named = rows.rename({"kind": "name"})
    above = (named.join(each.subtypes, on="name") for each in dictionaries if each.subtypes is not None)
    return pl.concat([rows, *(each.select(rows.columns) for each in above)])


def _one_source_each(frame: pl.DataFrame) -> pl.DataFrame:
    rank = col("origin") + (col("id") == "") * (_MODEL + 1)
    return frame.filter(rank == rank.min().over("first", "last", _KIND))


def _abbreviated(corpus: Corpus, frame: pl.DataFrame) -> pl.DataFrame:
    """The uses of abbreviations, less those that are only part of a longer mention of their type."""
    uses = abbreviations(corpus, frame["first"].to_numpy(), frame["last"].to_numpy())
    uses = uses.hstack(frame[uses["row"]].select("type", "id", "kind", origin=pl.lit(_ABBREVIATION)))
    # An abbreviation that is defined twice keeps its first meaning.
    defined = pl.lit(frame.select(pl.struct("first", "last").rank("dense")).to_series()).gather(col("row"))
    uses = uses.with_columns(row=defined)
    uses = uses.filter(col("row") == col("row").min().over("first", "last", _KIND)).drop("row")
    words = frame.select("first", "last", "kind", at=pl.int_ranges("first", col("last") + 1)).explode("at")
    inside = uses.join(words, left_on=["first", _KIND], right_on=["at", "kind"]).filter(
        col("last_right") - col("first_right") > col("last") - col("first")
    )
    return uses.join(inside, on=["first", "last", "kind"], how="anti")


def find_entities(corpus: Corpus, types: Collection[str], dictionaries: Sequence[TypeDictionary]) -> Mentions:
    """The mentions of some types, which are given in lower case."""
    sources = [
        (_GIVEN, _with_supertypes(given(corpus), dictionaries)),
        *((_DICTIONARY, _listed(corpus, each)) for each in dictionaries),
        (_MODEL, _with_supertypes(tagged(corpus), dictionaries)),
    ]
    frame = pl.concat([rows.with_columns(origin=pl.lit(origin)) for origin, rows in sources])
    frame = _one_source_each(frame.filter(_KIND.is_in(list(types)))).sort(
        "first", "last", maintain_order=True
    )
    if len(frame):
        frame = _one_source_each(pl.concat([frame, _abbreviated(corpus, frame)]))
    frame = (
        frame.with_columns(col("id").str.split(ID_SEPARATOR))
        .explode("id")
        .with_columns(col("id").fill_null("").str.strip_chars())
        .unique(["first", "last", "kind", "id"], keep="first")
        .sort("first", "last", "kind", "id")
    )
    first, last = frame["first"].to_numpy(), frame["last"].to_numpy()
    # With no id, the mentions that are spelled alike are taken for one entity.
    text = pl.Series(corpus.texts(first, last), dtype=pl.String).str.to_lowercase()
    frame = frame.with_columns(
        document=corpus.document.take(corpus.sentence.take(first)),
        entity=pl.when(col("id") == "").then(" " + text).otherwise("id"),
    ).with_columns(mentions=pl.len().over("document", "kind", "entity"))
    keys = ["document", "kind", "entity"]
    ranks = frame.unique(keys).select(
        *keys, rank=col("mentions").rank("min", descending=True).over(*keys[:2])
    )
    return Mentions(corpus, frame.join(ranks, on=keys, maintain_order="left"))
