"""The mentions of terms and known instances: their names, their abbreviations, and what refers to them."""

from __future__ import annotations

from collections.abc import Set
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Bools, Ints, ranges
from ruledsl.corpus.abbreviations import abbreviations
from ruledsl.corpus.columns import Column, encode
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.dictionaries import Dictionary, longest
from ruledsl.corpus.entities import given, span_heads
from ruledsl.corpus.referents import referents
from ruledsl.corpus.spans import COREFERENCE


class Spans(NamedTuple):
    """Runs of tokens, each with what it names."""

    first: Ints
    last: Ints
    entity: Ints

    @property
    def size(self) -> Ints:
        return self.last - self.first + 1

    def take(self, rows: Ints | Bools) -> Spans:
        return Spans(self.first[rows], self.last[rows], self.entity[rows])


def without_class_noun(word: str, class_nouns: Set[str]) -> str:
    """A hyphenated word without its last part, if that is one of the nouns that name classes.

    >>> without_class_noun("Megaline-Einheit", {"einheit"}), without_class_noun("Rolls-Royce", {"einheit"})
    ('Megaline', 'Rolls-Royce')
    """
    name, _, noun = word.rpartition("-")
    return name if name and noun.lower() in class_nouns else word


def _longest(corpus: Corpus, *parts: Spans) -> Spans:
    """The spans that no longer one overlaps, in order. Of those on the same words, the first given stays."""
    spans = Spans(*map(np.concatenate, zip(*parts, strict=True)))
    kept = longest(spans.first, spans.last, len(corpus.head))
    return spans.take(kept.take(spans.first.take(kept).argsort()))


def _uncapitalised(corpus: Corpus) -> Column:
    """The words, with a small letter at the start of each sentence."""
    form = corpus.column("form")
    words = form.vocabulary.strings
    codes, vocabulary = encode([*words, *(word[:1].lower() + word[1:] for word in words)])
    return Column.encoded(codes.take(form.codes + corpus.is_first * len(words)), vocabulary)


def named(corpus: Corpus, names: pl.DataFrame, class_nouns: Set[str]) -> Spans:
    """Where each `name` of an `entity` stands, with its own capitals or that of a sentence's start."""
    dictionary, form = Dictionary(names["name"], names["entity"], cased=True), corpus.column("form")
    # "Jr" is found in the token "Jr.", and "Megaline" in "Megaline-Einheit".
    stems = form.map(lambda word: without_class_noun(word, class_nouns).removesuffix(".") or word)
    spellings = [form, stems]
    if names["name"].str.contains(r"^\p{Ll}").any():
        spellings.append(_uncapitalised(corpus))
    spans = _longest(corpus, *(Spans(*dictionary.find(corpus, words)) for words in spellings))
    return spans._replace(entity=dictionary.ids.to_numpy().take(spans.entity))


def marked_entities(corpus: Corpus) -> pl.DataFrame:
    """The entities that the input marks, less the links of coreference chains, which are seldom names."""
    found = given(corpus).join(_chains(corpus), on=["first", "last"], how="anti", maintain_order="left")
    # A brat mention with no normalisation has a number that holds only in its own file.
    return found.with_columns(col("id").str.replace(r"^T\d+$", ""))


def _chains(corpus: Corpus) -> pl.DataFrame:
    return corpus.spans.frame.filter(layer=COREFERENCE)


def _linked(corpus: Corpus, spans: Spans, iris: pl.DataFrame) -> Spans:
    """The input's entities whose id is an `entity`'s `iri`, or is elsewhere the id of one entity's name."""
    marked = marked_entities(corpus).filter(col("id") != "")
    alike = marked.join(pl.DataFrame(spans._asdict()), on=["first", "last"]).select("id", "entity").unique()
    ids = pl.concat([iris.select(col("iri").alias("id"), "entity"), alike.filter(col("id").is_unique())])
    found = marked.join(ids.unique("id", keep="first"), on="id", maintain_order="left")
    return Spans(*(found[name].to_numpy() for name in Spans._fields))


def abbreviated(corpus: Corpus, spans: Spans) -> tuple[Spans, Bools]:
    """The abbreviations that documents define for some spans, and which of them stand in the definitions."""
    first, last, row = (each.to_numpy() for each in abbreviations(corpus, spans.first, spans.last))
    return Spans(first, last, spans.entity.take(row)), np.isin(first, spans.last.take(row) + 2)


def passages(corpus: Corpus) -> Ints:
    """A number for each sentence, equal for those of one running text.

    That is a document. A lone file may hold unrelated lines, so there it is a paragraph.
    """
    block = corpus.sentence_field("block")
    same_block = (block.codes == np.roll(block.codes, 1)) & block.apply(bool)
    goes_on = (np.diff(corpus.document, prepend=-1) == 0) & (corpus.has_documents | same_block)
    return np.cumsum(~goes_on)


def _pronouns(corpus: Corpus, spans: Spans) -> Spans:
    """The pronouns that stand for one of some spans."""
    entity, (row, token) = np.full(len(corpus.head), -1), ranges(spans.first, spans.size)
    entity[token] = spans.entity.take(row)
    pronoun, word = referents(corpus, np.arange(len(corpus.head)))
    pronoun, start, size = np.unique(pronoun, return_index=True, return_counts=True)
    noun = span_heads(corpus, word.take(start), word.take(start + size - 1))
    passage = passages(corpus).take(corpus.sentence)
    kept = (entity.take(noun) >= 0) & (passage.take(noun) == passage.take(pronoun))
    # Within the noun's own sentence, the resolver's guesses make learning no more accurate.
    chained = np.isin(pronoun, _chains(corpus)["first"].to_numpy())
    is_guessed = corpus.sentence.take(noun) != corpus.sentence.take(pronoun)
    # The resolver lets "he" stand for any name. Where the parser finds entities, it has to be a person's.
    if (ent := corpus.column("ent")).apply(bool).any():
        is_personal = corpus.column("Gender").among(["Masc", "Fem"], pronoun)
        is_guessed &= ~is_personal | ent.among(["PERSON", "PER"], noun)
    kept &= chained | is_guessed
    return Spans(pronoun, pronoun, entity.take(noun)).take(kept)


def find_mentions(
    corpus: Corpus, names: pl.DataFrame, iris: pl.DataFrame, terms: int, class_nouns: Set[str]
) -> tuple[Spans, Bools]:
    """The mentions of each `entity` by its `name` or `iri`, and which are abbreviations or pronouns."""
    spans = named(corpus, names, class_nouns)
    spans = _longest(corpus, spans, _linked(corpus, spans, iris))
    # An abbreviation that is a term itself stays that term. Its definition is no further mention, and
    # parsers often hang the brackets from another noun.
    short, defining = abbreviated(corpus, spans)
    mentions = _longest(corpus, spans.take(spans.entity < terms), short.take(~defining), spans)
    mentions = _longest(corpus, mentions, _pronouns(corpus, mentions.take(mentions.entity < terms)))
    return mentions, ~np.isin(mentions.first, spans.first)
