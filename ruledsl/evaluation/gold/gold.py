"""A corpus with labelled triples, and its two parts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256

import numpy as np
import polars as pl

from ruledsl.arrays import Bools
from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.corpus import Corpus
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.fields import FIELD_COLUMNS, label_column
from ruledsl.evaluation.gold.tokenising import Cuts
from ruledsl.evaluation.units import units_of

PARTS = ("work", "held-out")

# Starts the `doc_id` of a sentence that a table puts in no document.
LONE = "#"

# `sentence_index` is the sentence's row in the corpus.
LABELLED_SCHEMA = pl.Schema({"sentence_index": pl.Int64, **dict.fromkeys(SLOTS, pl.String)})


@dataclass(frozen=True, eq=False, repr=False)
class Gold:
    """A sentence with no row in `triples` states no triple.

    In CaRB's file, `triples` also has each tuple's number of `arguments`, up to 2. In BenchIE's, a row is a
    fact: its slots are one wording in full, and `wordings` lists them all, with their optional words marked.
    """

    name: str
    corpus: Corpus
    triples: pl.DataFrame  # LABELLED_SCHEMA, and a table's FIELD_COLUMNS
    mode: str = "exact"  # the match mode to use when none is asked for
    cuts: Mapping[str, Cuts] = field(default_factory=dict)  # by id, for sentences tokenised on reading
    remarks: tuple[str, ...] = ()  # what a reader of scores must know of how the sentences were labelled
    fields: tuple[str, ...] = ()  # the named fields that count in scoring

    def __repr__(self) -> str:
        return f"<Gold {self.name}: {len(self.triples):,} triples in {len(self.corpus):,} sentences>"

    @cached_property
    def documents(self) -> pl.Series | None:
        """Each sentence's document, as the row of its first sentence. None if no sentences share one."""
        first = pl.int_range(pl.len()).alias("first")
        rows = self.corpus.sentences.with_columns(first, known=self.corpus.has_documents)
        documents = rows.select(
            pl.when("known", pl.col("doc_id") != LONE + pl.col("sentence_id")).then(
                pl.col("first").min().over("source", "doc_id")
            )
        ).to_series()
        return documents if documents.drop_nulls().is_duplicated().any() else None

    def take(self, sentences: Bools) -> Gold:
        """The marked sentences with their labels. They keep their ids."""
        return replace(
            self, corpus=self.corpus.take(sentences.nonzero()[0]), triples=rows_in(self.triples, sentences)
        )

    def counting(self, names: Iterable[str]) -> Gold:
        """The labels for triples with these fields. Any other further column goes."""
        fields = tuple(name for name in names if label_column(name) in self.triples.columns)
        triples = self.triples.drop(
            {*self.triples.select(FIELD_COLUMNS).columns} - {*map(label_column, fields)}
        )
        return replace(
            self,
            triples=triples.unique(maintain_order=True) if self.mode == "ids" else triples,
            fields=fields,
        )

    def in_tokens(self, triples: pl.DataFrame) -> pl.DataFrame:
        """Extractions with their words cut as the labels' were, if the file was tokenised on reading."""
        if not self.cuts:
            return triples
        ids = self.corpus.sentences["sentence_id"].gather(triples["sentence_index"])
        cuts = [self.cuts.get(name) for name in ids]
        for slot in SLOTS:
            texts = [cut.slot(text) if cut else text for cut, text in zip(cuts, triples[slot], strict=True)]
            triples = triples.with_columns(pl.Series(slot, texts, pl.String))
        return triples

    def in_part(self, part: str | None) -> Bools:
        """Which sentences are in one of PARTS; all of them for None. A document is in one part."""
        if part is None:
            return np.ones(len(self.corpus), bool)
        marks = np.array([held_out(name) for name in self._part_names()], bool)
        marks ^= checked_part(part) == "work"
        if not marks.any():
            hint = None if self.documents is None else "it has too few documents, and each is in one part"
            raise RuledslError(f"no sentence is in the {part} part", self.name, hint=hint)
        return marks

    def _part_names(self) -> pl.Series:
        """What decides each sentence's part: its document's id, or else its text."""
        texts, documents = self.corpus.sentences["sentence"], self.documents
        if documents is None:
            return texts
        # A document that mostly repeats an earlier one goes with it. Of equal shares, its own is the last.
        rows = pl.DataFrame({"own": documents, "unit": units_of([texts], [documents])[0]})
        rows = rows.with_columns(origin=pl.col("own").min().over("unit"))
        origins = rows.select(pl.col("origin").mode().max().over("own")).to_series()
        return self.corpus.sentences["doc_id"].gather(origins).zip_with(documents.is_not_null(), texts)

    def part(self, part: str | None) -> Gold:
        return self if part is None else self.take(self.in_part(part))


def checked_part(part: str) -> str:
    if part.lower() not in PARTS:
        raise RuledslError(f"unknown part `{part}`", hint=f"the parts are {' and '.join(PARTS)}")
    return part.lower()


def held_out(sentence: str) -> bool:
    """True of a third of all sentences or ids, in whatever file they are and however they are tokenised."""
    key = "".join(filter(str.isalnum, sentence)).lower()
    return int.from_bytes(sha256(key.encode()).digest()[:8], "big") % 3 == 0


def rows_in(rows: pl.DataFrame, sentences: Bools) -> pl.DataFrame:
    """The rows of the marked sentences, with `sentence_index` counting those alone."""
    index = rows["sentence_index"].to_numpy()
    renumbered = (sentences.cumsum() - 1).take(index)
    return rows.with_columns(sentence_index=renumbered).filter(sentences.take(index))
