"""Dictionaries of terms, and their longest matches in a corpus.

Terms and tokens are both cut into pieces: runs of letters, runs of digits, and single other characters. So
a match doesn't depend on the tokeniser or on spacing. A run of pieces goes by a 64-bit hash.
"""

from __future__ import annotations

import numpy as np
import polars as pl

from ruledsl.arrays import NO_INTS, Bits, Bools, Ints, distinct, offsets, ranges, scramble
from ruledsl.corpus.columns import Column
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.formats.tables import read_table
from ruledsl.corpus.spans import ID_SEPARATOR
from ruledsl.errors import RuledslError
from ruledsl.syntax.parser import collector_paused

# A term in capitals of up to this length, such as WHO, matches only text in capitals.
SHORT = 5
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_PIECE = rf"[\p{{L}}\p{{M}}--[{_UNSPACED}]]+|\p{{N}}+|\S"
_PLAIN_MARKS = {"’": "'", "′": "'", **dict.fromkeys("‐‑–−", "-")}


class _Pieces:
    """The hashes of some strings' pieces, one string after another."""

    def __init__(self, strings: pl.Series, cased: bool) -> None:
        plain = strings.str.normalize("NFC").str.replace_many(_PLAIN_MARKS)
        pieces = (plain if cased else plain.str.to_lowercase()).str.extract_all(_PIECE)
        self.count: Ints = pieces.list.len().to_numpy().astype(np.intp)
        self.first = offsets(self.count)[:-1]
        self.hashes: Bits = pieces.explode().drop_nulls().hash().to_numpy()

    def extend(self, keys: Bits, strings: Ints) -> Bits:
        """The hashes of some runs of pieces, each with a string's pieces added."""
        keys, rows = keys.copy(), np.arange(len(keys))
        done = 0
        while len(rows := rows[self.count.take(strings.take(rows)) > done]):
            keys[rows] = scramble(keys.take(rows)) + self.hashes.take(
                self.first.take(strings.take(rows)) + done
            )
            done += 1
        return keys


class _Table:
    """From hashes to the first of some rows that has each."""

    def __init__(self, keys: Bits, rows: Ints) -> None:
        first = distinct(keys)
        self._keys, self._rows = keys.take(first), rows.take(first)
        # Most look-ups fail, and their leading bits show that more quickly than a binary search.
        bits = len(first).bit_length() + 3
        self._shift, self._possible = np.uint64(64 - bits), np.zeros(1 << bits, bool)
        self._possible[self._keys >> self._shift] = True

    def find(self, keys: Bits) -> Ints:
        """Each key's row, or -1."""
        rows, likely = np.full(len(keys), -1), self._possible[keys >> self._shift].nonzero()[0]
        places = self._keys.searchsorted(keys.take(likely))
        found = self._keys.take(places, mode="clip") == keys.take(likely)
        rows[likely[found]] = self._rows.take(places[found])
        return rows


class Dictionary:
    """Terms with their ids. Of rows that match the same words, one in capitals wins, and then the first.

    If it is `cased`, letter case counts in every term.
    """

    def __init__(self, terms: pl.Series, ids: pl.Series, *, cased: bool = False) -> None:
        pieces = _Pieces(terms, cased)
        keys, prefixes = np.zeros(len(terms), np.uint64), [np.zeros(1, np.uint64)]
        rows = np.arange(len(terms))
        while len(rows := rows[pieces.count.take(rows) >= len(prefixes)]):
            piece = pieces.hashes.take(pieces.first.take(rows) + len(prefixes) - 1)
            keys[rows] = scramble(keys.take(rows)) + piece
            prefixes.append(keys.take(rows[pieces.count.take(rows) > len(prefixes)]))
        unfinished = np.concatenate(prefixes)
        self._prefixes = _Table(unfinished, np.zeros(len(unfinished), np.int8))
        capitals = _needs_capitals(terms).to_numpy()
        self._tables = [_Table(keys[rows], rows.nonzero()[0]) for rows in (capitals, ~capitals)]
        self.ids, self._cased = ids, cased

    def find(self, corpus: Corpus, form: Column | None = None) -> tuple[Ints, Ints, Ints]:
        """The first token, last token and row of every match over whole tokens of one sentence.

        `form` stands in for the corpus's own words.
        """
        form = corpus.column("form") if form is None else form
        words = pl.Series(form.vocabulary.strings, dtype=pl.String)
        pieces, lower = _Pieces(words, self._cased), (words != words.str.to_uppercase()).to_numpy()
        lower_before = offsets(lower.take(form.codes).astype(np.intp))
        goes_on = ~np.append(corpus.is_first[1:], True)
        # The first step is taken once for each distinct word.
        alone = pieces.extend(np.zeros(len(words), np.uint64), np.arange(len(words)))
        known = (self._prefixes.find(alone) >= 0) | (self._rows(alone, np.ones(len(words), bool)) >= 0)
        first = last = (known & (pieces.count > 0)).take(form.codes).nonzero()[0]
        keys, found = alone.take(form.codes.take(first)), [(NO_INTS, NO_INTS, NO_INTS)]
        while len(first):
            row = self._rows(keys, lower_before.take(last + 1) == lower_before.take(first))
            found.append((first[row >= 0], last[row >= 0], row[row >= 0]))
            more = goes_on.take(last) & (self._prefixes.find(keys) >= 0)
            first, last = first[more], last[more] + 1
            keys = pieces.extend(keys[more], form.codes.take(last))
        first, last, row = map(np.concatenate, zip(*found, strict=True))
        return first, last, row

    def _rows(self, keys: Bits, in_capitals: Bools) -> Ints:
        """Each key's row, or -1."""
        exact, loose = (table.find(keys) for table in self._tables)
        return np.where(in_capitals & (exact >= 0), exact, loose)


def _needs_capitals(terms: pl.Series) -> pl.Series:
    in_capitals = (terms == terms.str.to_uppercase()) & (terms != terms.str.to_lowercase())
    return in_capitals & (terms.str.len_chars() <= SHORT)


def read_terms(file: str) -> pl.DataFrame:
    """A table's `term` and `id`, which is optional."""
    with collector_paused():
        table = read_table(file, ["term"], optional=["id"])
    if len(blank := table.filter(term="")):
        raise RuledslError("this row has an id but no term", file, blank["line"][0])
    return table.select("term", "id")


def with_homonyms(rows: pl.DataFrame) -> pl.DataFrame:
    """Each `term` once, with every `id` that it has."""
    terms = rows["term"].zip_with(_needs_capitals(rows["term"]), rows["term"].str.to_lowercase())
    ids = pl.col("id").unique(maintain_order=True).str.join(ID_SEPARATOR)
    return rows.with_columns(terms).group_by("term", maintain_order=True).agg(ids)


def longest(first: Ints, last: Ints, tokens: int) -> Ints:
    """The rows of the spans that no longer one overlaps, nor an earlier one of the same length."""
    order = np.lexsort((first, first - last))
    kept = np.zeros(len(first), bool)
    row, token = ranges(first.take(order), (last - first + 1).take(order))
    owner, taken = np.empty(tokens, np.intp), np.zeros(tokens, bool)
    while len(row):
        owner[token[::-1]] = row[::-1]
        wins = np.bincount(row, owner.take(token) != row).take(row) == 0
        kept[order.take(row[wins])] = taken[token[wins]] = True
        free = np.bincount(row, taken.take(token)).take(row) == 0
        row, token = row[free], token[free]
    return kept.nonzero()[0]
