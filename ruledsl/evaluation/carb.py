"""CaRB's metric: partial credit for the words that an extraction shares with a labelled tuple.

The pairing is greedy, so a triple's credit depends on which others are there. It is worked out for many
selections of the triples at once, each a bit of a machine word: subsets of rules, or thresholds.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from ruledsl.arrays import Bits, Bools, Floats, Ints, changes, offsets
from ruledsl.compiler.ir import SLOTS
from ruledsl.engine.subsets.conditions import unpack
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.pairs import limit_pairs
from ruledsl.evaluation.tally import Tally

_BE = ("be", "is", "am", "are", "was", "were", "been", "being")
_SPEECH = ("said", "told", "added", "adds", "says")
# Credits are multiples of this, so that their sums are exact and don't depend on the order of adding.
_GRAIN = 2.0**-32
_WORDS_AT_ONCE = 2**21
_BYTES_AT_ONCE = 2**20


class Credits(NamedTuple):
    """Pairs of a labelled tuple and an extraction, in the order in which they get their chance."""

    label: Ints
    triple: Ints
    credit: Floats
    rounds: Ints  # the bounds of runs of pairs that can't compete with each other
    one_to_one: bool

    @classmethod
    def of(cls, pairs: pl.DataFrame, credit: str, one_to_one: bool) -> Credits:
        rivals = "sentence_index" if one_to_one else "label"
        ranked = (
            pairs.sort(-col(credit), "label", "triple")
            .with_columns(round=pl.int_range(pl.len()).over(rivals))
            .sort("round", maintain_order=True)
        )
        label, triple, values, round_ = (ranked[c].to_numpy() for c in ("label", "triple", credit, "round"))
        return cls(
            label, triple, np.round(values / _GRAIN) * _GRAIN, offsets(np.bincount(round_)), one_to_one
        )

    def taken(self, present: Bits) -> Bits:
        """For each pair, the selections in which it is made, given those that have each extraction."""
        free = present.copy() if self.one_to_one else present
        used = np.zeros((self.label.max(initial=-1) + 1, present.shape[1]), np.uint64)
        taken = np.empty((len(self.label), present.shape[1]), np.uint64)
        for run in map(slice, self.rounds[:-1].tolist(), self.rounds[1:].tolist()):
            label, triple = self.label[run], self.triple[run]
            made = np.bitwise_and(free.take(triple, axis=0), ~used.take(label, axis=0), out=taken[run])
            used[label] |= made
            if self.one_to_one:
                free[triple] ^= made
        return taken


class Pairing:
    """Extractions against a gold's tuples. Of two that are as good, the earlier row is paired first."""

    def __init__(self, triples: pl.DataFrame, gold: Gold) -> None:
        limit_pairs(gold.triples, triples, gold)
        self.pairs = pairs = _compare(gold.triples, gold.in_tokens(triples))
        self.precision, self.recall = Credits.of(pairs, "p", True), Credits.of(pairs, "r", False)
        self._sentence = triples["sentence_index"].to_numpy()
        self._gold = gold

    @cached_property
    def _labelled(self) -> Ints:
        return np.bincount(self._gold.triples["sentence_index"].to_numpy(), minlength=len(self._gold.corpus))

    def tally(self, count: int, present: Callable[[slice], Bits], groups: Ints) -> Tally:
        """A row for each of `count` selections and a column for each group of sentences.

        `present` gives the selections, among a slice of them, that have each extraction. `groups` has each
        sentence's column, or -1 to leave it out.
        """
        width, group = int(groups.max(initial=0)) + 1, groups.take(self._sentence)
        sums = np.zeros((3, width, count))
        step = 64 * max(_WORDS_AT_ONCE // (len(self.recall.label) + len(group) + 1), 1)
        for block in (slice(start, start + step) for start in range(0, count, step)):
            bits = present(block)
            _add(sums[0, :, block], bits, group, np.ones(len(group)))
            for total, credits in ((sums[1], self.precision), (sums[2], self.recall)):
                _add(total[:, block], credits.taken(bits), group.take(credits.triple), credits.credit)
        gold = np.bincount(groups + 1, self._labelled, width + 1)[1:].astype(np.intp)
        return Tally(gold, sums[0].T.astype(np.intp), sums[1].T, sums[2].T)

    def totals(self, count: int, present: Callable[[slice], Bits], sentences: Bools | None = None) -> Tally:
        """An entry for each selection, over all sentences or the marked ones."""
        groups = (
            np.zeros(len(self._labelled), np.intp) if sentences is None else sentences.astype(np.intp) - 1
        )
        split = self.tally(count, present, groups)
        return Tally(
            np.asarray(split.gold[0]), split.extracted[:, 0], split.correct[:, 0], split.recalled[:, 0]
        )


def pack(marks: Bools) -> Bits:
    """A table with a row for each extraction and a column for each selection, as bits."""
    packed = np.zeros((len(marks), -(-marks.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-marks.shape[1] // 8)] = np.packbits(marks, axis=1, bitorder="little")
    return packed.view(np.uint64)


def _add(sums: Floats, bits: Bits, group: Ints, weight: Floats) -> None:
    """Add each row's weight to its group's sums where its bits are set. Few weights are distinct."""
    rows = (bits.any(axis=1) & (group >= 0)).nonzero()[0]
    rows = rows.take(np.lexsort((weight.take(rows), group.take(rows))))
    new = changes(weight.take(rows)) | changes(group.take(rows))
    # Up to 255 rows can be added as bytes, eight selections to an operation.
    new[:: min(255, max(_BYTES_AT_ONCE // (64 * bits.shape[1]), 1))] = True
    for run in np.split(rows, new.nonzero()[0])[1:]:
        counts = unpack(bits.take(run, axis=0), 64 * bits.shape[1]).view(np.uint64).sum(axis=0)
        sums[group[run[0]]] += weight[run[0]] * counts.view(np.uint8)[: sums.shape[1]]


def _tuples(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    filled = pl.when(col("object") != "").then(2).when(col("subject") != "").then(1).otherwise(0)
    return rows.select(
        col("sentence_index").cast(pl.Int64),
        pl.int_range(pl.len()).alias(name),
        col(SLOTS).str.extract_all(r"[^\s\x1c-\x1f]+"),
        arguments="arguments" if "arguments" in rows.columns else filled,
        speech=col("relation").str.contains_any(list(_SPEECH)),
    )


def _words(tuples: pl.DataFrame, name: str) -> pl.LazyFrame:
    """A slot's repeats of a word are numbered, so that a join gives the intersection of multisets."""
    slots = (
        tuples.lazy().select("sentence_index", name, word=slot, slot=pl.lit(i))
        for i, slot in enumerate(SLOTS)
    )
    words = pl.concat(slots).explode("word", empty_as_null=False)
    return words.with_columns(nth=col("word").cum_count().over(name, "slot", "word"))


def _compare(labelled: pl.DataFrame, extracted: pl.DataFrame) -> pl.DataFrame:
    """`p` and `r` of each `label` and `triple` of a sentence whose relations share a word."""
    labels, triples = _tuples(labelled, "label"), _tuples(extracted, "triple")
    ours, theirs = col("slot"), col("slot_right")
    shared = (
        _words(labels, "label")
        .join(_words(triples, "triple"), on=["sentence_index", "word", "nth"])
        .group_by("label", "triple")
        .agg(
            in_relation=((ours == 1) & (theirs == 1)).sum(),
            straight=((ours != 1) & (ours == theirs)).sum(),
            crossed=((ours != 1) & (ours + theirs == 2)).sum(),
        )
    )
    sizes = [col(SLOTS).list.len().cast(pl.Int64), col("relation").list.count_matches("be").alias("be")]
    copular = col("relation").list.eval(pl.element().is_in(_BE)).list.any().alias("copular")
    arguments, given = col("arguments"), col("arguments_right")
    pairs = (
        labels.lazy()
        .with_columns(*sizes, copular)
        .join(triples.lazy().with_columns(sizes), on="sentence_index")
        .join(shared, on=["label", "triple"], how="left")
        .fill_null(0)
        # A spare "be" in the extraction stands for any form of it.
        .with_columns(col("in_relation") + (col("copular") & (col("be_right") > col("be"))))
        .filter(col("in_relation") > 0, given >= arguments)
    )

    def credits(overlap: str, first: str, second: str) -> pl.Expr:
        used = col("relation_right") + col(first) * (arguments > 0) + col(second) * (arguments > 1)
        matched = col("in_relation") + col(overlap)
        return pl.struct(p=matched / used, r=matched / pl.sum_horizontal(SLOTS))

    straight = credits("straight", "subject_right", "object_right")
    crossed = credits("crossed", "object_right", "subject_right")
    p, r, other_p, other_r = (each.struct.field(name) for each in (straight, crossed) for name in "pr")
    exchange = col("speech") & (given == 2) & ((other_p > p) | ((other_p == p) & (other_r > r)))
    best = pl.when(exchange).then(crossed).otherwise(straight).struct.unnest()
    return pairs.select("sentence_index", "label", "triple", best).collect()
