"""The triples of one corpus: each once, in reading order, with the rules that gave it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.arrays import NO_INTS, Bools, Ints, changes, ranges, row_keys, scramble, set_hashes
from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.columns import encode
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.cells import Cells
from ruledsl.lazy import lazy


class FieldCells(NamedTuple):
    """The named fields of some rows."""

    names: Sequence[str]
    cells: Cells

    def columns(self, rows: Ints) -> list[pl.Series]:
        """A field is null where it is empty."""
        return [
            self.cells.series(len(self.names) * rows + place).replace("", None).alias(name)
            for place, name in enumerate(self.names)
        ]


@dataclass(frozen=True, eq=False)
class Triples:
    """Triple i lies in `sentence[i]`, is row `row[i]` of `cells`, and came from `rule_sets[rule_set[i]]`."""

    corpus: Corpus
    sentence: Ints
    cells: Cells
    row: Ints
    rule_set: Ints
    rule_sets: list[list[str]]
    named: FieldCells | None = None
    confidences: list[float | None] | None = None  # of each of `rule_sets`, if any rule has one

    def __len__(self) -> int:
        return len(self.row)

    def texts(self) -> list[tuple[str, str, str]]:
        """Each (subject, relation, object), with no table built."""
        strings = self.cells.strings
        return [
            (strings[s], strings[r], strings[o])
            for s, r, o in self.cells.text.reshape(-1, 3)[self.row].tolist()
        ]

    def tokens(self, triple: int, slot: int) -> list[int]:
        """The corpus tokens in one slot of one triple."""
        cell = 3 * self.row[triple] + slot
        tokens: list[int] = self.cells.token[self.cells.starts[cell] : self.cells.starts[cell + 1]].tolist()
        return [token for token in tokens if token >= 0]

    def offsets(self) -> list[pl.Series]:
        """Each slot's character offsets; null for a slot with no word of the sentence."""
        columns = []
        for slot, name in enumerate(SLOTS):
            first, last = (bound.take(3 * self.row + slot) for bound in self.cells.bounds)
            empty = (last < 0).nonzero()[0]
            for suffix, values in (
                ("start", self.corpus.begin.take(first)),
                ("end", self.corpus.end.take(last)),
            ):
                column = pl.Series(f"{name}_{suffix}", values, pl.Int64)
                columns.append(column.scatter(empty, None) if len(empty) else column)
        return columns

    def slots(self) -> list[pl.Series]:
        return [self.cells.series(3 * self.row + slot).alias(name) for slot, name in enumerate(SLOTS)]

    def rules(self) -> pl.Series:
        return pl.Series("rules", self.rule_sets, pl.List(pl.String)).gather(self.rule_set)

    def fields(self) -> list[pl.Series]:
        """The named fields, and then `confidence`, if the rules have them."""
        columns = self.named.columns(self.row) if self.named else []
        if self.confidences is not None:
            columns.append(pl.Series("confidence", self.confidences, pl.Float64).gather(self.rule_set))
        return columns

    @lazy
    def frame(self) -> pl.DataFrame:
        """`sentence_index`, the slots, `rules` and the fields."""
        index = pl.Series("sentence_index", self.sentence, pl.Int64)
        return pl.DataFrame([index, *self.slots(), self.rules(), *self.fields()])


def collect(
    corpus: Corpus,
    cells: Cells,
    sentence: Ints,
    rule: Ints,
    names: Sequence[str],
    named: FieldCells | None = None,
) -> Triples:
    """Sort rows of cells and unite those with the same text, tokens and fields.

    `rule` indexes `names`, which are in reporting order, and never falls from one row to the next.
    """
    rule_sets = [[name] for name in names]
    start = corpus.starts.take(sentence)
    places = np.maximum(cells.bounds[0].reshape(-1, 3) - start[:, None], -1)
    place = row_keys([sentence, *places.T]) if len(sentence) else NO_INTS
    order = place.argsort(kind="stable")
    new = changes(place.take(order))
    tied = (~new | np.append(~new[1:], False)[: len(new)]).nonzero()[0]
    rule_set = rule.take(order)
    if len(tied):
        # Only rows whose slots start at the same tokens can be repeats.
        rows = order.take(tied)
        identity = _identities(cells, named, rows, start.take(rows), new.take(tied).cumsum())
        resorted = identity.argsort(kind="stable")
        order[tied] = rows = rows.take(resorted)
        new[tied] = changes(identity.take(resorted))
        rule_set[tied[new[tied]]] = _unite(new.take(tied), rule.take(rows), names, rule_sets)
    row = order[new]
    return Triples(corpus, sentence.take(row), cells, row, rule_set[new], rule_sets, named)


def _text_codes(cells: Cells, rows: Ints) -> Ints:
    """For each slot, numbers that are equal for rows with the same text."""
    texts = cells.text.reshape(-1, cells.width)[rows]
    used = np.zeros(len(cells.strings), bool)
    used[texts] = True
    canonical = np.zeros(len(used), np.intp)
    canonical[used] = encode(compress(cells.strings, used.tolist()))[0]
    return canonical.take(texts).T


def _identities(cells: Cells, named: FieldCells | None, rows: Ints, start: Ints, place: Ints) -> Ints:
    """Numbers that are equal for rows with the same tokens and text, and sort alike in any batch."""
    cell = (3 * rows[:, None] + np.arange(3)).ravel()
    first = cells.starts.take(cell)
    owner, piece = ranges(first, cells.starts.take(cell + 1) - first)
    token = cells.token.take(piece)
    row, slot = np.divmod(owner, 3)
    hashes = scramble(3 * (token - start.take(row)) + slot) * (token >= 0)
    tokens = (set_hashes(row, hashes, len(rows)) >> np.uint64(24)).astype(np.intp)
    where = row_keys([place, tokens])
    keys = row_keys([where, *_text_codes(cells, rows), *(_text_codes(named.cells, rows) if named else ())])
    _, earliest, same = np.unique(keys, return_index=True, return_inverse=True)
    # Rows that differ in text alone keep the order of their rules.
    return row_keys([where, earliest.take(same)])


def _unite(new: Bools, rule: Ints, names: Sequence[str], rule_sets: list[list[str]]) -> Ints:
    """For each run of rows, the index of its set of rules, which is added to `rule_sets`."""
    again = ~new & ~changes(rule)
    run, rule = (new.cumsum() - 1)[~again], rule[~again]
    size = int(run[-1]) + 1
    _, samples, index = np.unique(
        set_hashes(run, scramble(rule), size), return_index=True, return_inverse=True
    )
    bounds = run.searchsorted(np.arange(size + 1))
    index += len(rule_sets)
    rule_sets += [[names[i] for i in rule[bounds[sample] : bounds[sample + 1]]] for sample in samples]
    return index
