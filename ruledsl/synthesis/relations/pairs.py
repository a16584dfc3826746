"""The pairs of mentions that a rule could relate, and the facts that they stand for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Bools, Ints, distinct, ranges, row_keys
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.entities import Mentions
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.gold.wording import folded

# A mention is paired with at most this many others on average, so that long documents take linear time.
MOST_PARTNERS = 100
_ENOUGH = 0.98  # of the facts that a wider window would reach
_KEY = ("document", "subject_id", "object_id")


class Window(NamedTuple):
    """How far apart two mentions may be. With `sentences` None, anywhere in their document."""

    sentences: int | None
    words: int | None = None

    def __str__(self) -> str:
        if self.sentences is None:
            return "s within document of o"
        count, unit = (self.words, "word") if self.words else (self.sentences, "sentence")
        return f"s within {count} {unit}{'s' * (count != 1)} of o"


WINDOWS = (Window(0), Window(1), Window(3), Window(None))
_CROWDED = Window(0, 10)


@dataclass(frozen=True)
class MentionPairs:
    """Ordered pairs of mentions. Those of two ids in one document are a run, and are scored as one group."""

    mentions: Mentions
    window: Window
    subject: Ints  # for each pair, a row of `mentions`
    object: Ints
    group: Ints
    groups: pl.DataFrame  # _KEY
    relations: list[str]
    types: list[tuple[list[str], list[str]]]  # for each relation, its subjects' and its objects' types

    def stated(self, triples: pl.DataFrame, corpus: Corpus) -> Bools:
        """For each group and relation, whether these triples have the fact."""
        marks = np.zeros((len(self.groups), len(self.relations)), bool)
        names = pl.DataFrame({"key": self.relations}).select(folded(col("key")).alias("key"))
        if "subject_id" not in triples.columns:
            return marks
        rows = _facts(triples, corpus).join(self.groups.with_row_index("group"), on=_KEY)
        rows = rows.join(names.with_row_index("column"), on="key")
        marks[rows["group"].to_numpy(), rows["column"].to_numpy()] = True
        return marks

    def fitting(self) -> Bools:
        """For each pair and relation, whether the mentions have its types."""
        kind = self.mentions.kind
        return np.column_stack(
            [kind.among(s, self.subject) & kind.among(o, self.object) for s, o in self.types]
        )

    def reverses(self) -> Ints:
        """For each group, the one with its ids exchanged, or else itself."""
        exchanged = self.groups.select("document", subject_id="object_id", object_id="subject_id")
        rows = exchanged.join(self.groups.with_row_index(), on=_KEY, how="left", maintain_order="left")
        return rows.select(col("index").fill_null(pl.int_range(pl.len()))).to_series().to_numpy()

    def places(self) -> Ints:
        """A number that pairs share if they have the same head words, as `overrides` compares them."""
        heads = np.sort([self.mentions.head.take(self.subject), self.mentions.head.take(self.object)], axis=0)
        return np.unique(row_keys(list(heads)), return_inverse=True)[1]


def pairs_of(gold: Gold, mentions: Mentions) -> MentionPairs:
    """The pairs of the labels' types, in the narrowest window that has nearly all the labelled facts."""
    corpus, facts = gold.corpus, _facts(gold.triples, gold.corpus)
    # As in scoring, a mention with no id goes by its text.
    ids = mentions.frame.select(
        "document", "kind", id=pl.when(col("id") == "").then("entity").otherwise("id")
    )
    typed = facts
    for slot in ("subject", "object"):
        typed = typed.join(
            ids.unique().rename({"id": f"{slot}_id", "kind": slot}), on=["document", f"{slot}_id"]
        )
    if typed.is_empty():
        hint = 'mentions need a type of one word, from the input or a dictionary: entities Drug from "a.tsv"'
        raise RuledslError("no labelled fact has mentions of both its ids", gold.name, hint=hint)
    kinds = typed.group_by("key").agg(col("relation").min(), col("subject", "object").unique().sort())
    kinds = kinds.sort("key")
    types = kinds.select("subject", "object").rows()

    def within(window: Window) -> MentionPairs | None:
        ends = _within(corpus, mentions, window, types)
        if ends is None:
            return None
        columns = ids["document"].gather(ends[0]), *(ids["id"].gather(end) for end in ends)
        keys = pl.DataFrame(dict(zip(_KEY, columns, strict=True)))
        group = keys.select(pl.struct(_KEY).rank("dense")).to_series().to_numpy().astype(np.intp) - 1
        order = group.argsort(kind="stable")
        return MentionPairs(
            mentions,
            window,
            ends[0][order],
            ends[1][order],
            group[order],
            keys[distinct(group)],
            kinds["relation"].to_list(),
            types,
        )

    options = [*filter(None, map(within, WINDOWS))] or [*filter(None, [within(_CROWDED)])]
    reached = [(pairs.stated(gold.triples, corpus).sum(), pairs) for pairs in options]
    return next(pairs for count, pairs in reached if count >= _ENOUGH * reached[-1][0])


def _facts(triples: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    document = corpus.document.take(triples["sentence_index"].to_numpy())
    return triples.select(*_KEY[1:], "relation", key=folded(col("relation"))).with_columns(document=document)


def _within(
    corpus: Corpus, mentions: Mentions, window: Window, types: list[tuple[list[str], list[str]]]
) -> tuple[Ints, Ints] | None:
    """The subjects and the objects of the pairs in a window. None if they are too many."""
    first, last, every = mentions.first, mentions.last, np.arange(len(mentions))
    sentence = corpus.sentence.take(first)
    end = corpus.document_starts.take(corpus.document.take(sentence) + 1)
    if window.sentences is not None:
        end = np.minimum(end, sentence + window.sentences + 1)
    end = corpus.starts.take(end)
    if window.words:
        end = np.minimum(end, last + window.words + 1)
    count = first.searchsorted(end) - every - 1
    if not window.words and 2 * count.sum() > MOST_PARTNERS * len(mentions):
        return None
    earlier, later = ranges(every + 1, count)
    s, o = np.append(earlier, later), np.append(later, earlier)
    kept = np.zeros(len(s), bool)
    for subjects, objects in types:
        kept |= mentions.kind.among(subjects, s) & mentions.kind.among(objects, o)
    kept &= (first.take(s) != first.take(o)) | (last.take(s) != last.take(o))
    return s[kept], o[kept]
