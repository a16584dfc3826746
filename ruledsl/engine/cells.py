"""Slots as text. Strings are built here, last and in bulk."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ruledsl.arrays import NO_INTS, Bools, Ints, changes, offsets, ranges
from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.columns import Column, Vocabulary
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.punctuation import is_punctuation
from ruledsl.engine.slots import Filling, Words
from ruledsl.lazy import lazy

# What goes before a piece of text when all are joined into one string.
SEPARATORS = np.array(["", " ", "\n"], object)
# A character of a script that has no spaces between words. The ranges are kana and full-width signs.
UNSPACED = r"[\p{Han}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u3001-\u30ff\uff01-\uff9f]"


@dataclass(frozen=True)
class Cells:
    """Filled slots. Cell `width * row + slot` has the pieces `starts[cell] : starts[cell + 1]`."""

    starts: Ints
    token: Ints  # for each piece; -1 for a literal
    text: Ints  # for each cell, an index into `strings`
    strings: list[str]
    width: int

    @lazy
    def bounds(self) -> tuple[Ints, Ints]:
        """Each cell's first and last token, or -1."""
        first, last = np.full((2, len(self.text)), -1)
        filled = (self.starts[1:] > self.starts[:-1]).nonzero()[0]
        if len(filled) == len(self.token):
            first[filled] = last[filled] = self.token
        else:
            starts = self.starts.take(filled)
            # As unsigned numbers, literals are the greatest.
            first[filled] = np.minimum.reduceat(self.token.view(np.uintp), starts).view(np.intp)
            last[filled] = np.maximum.reduceat(self.token, starts)
        return first, last

    @lazy
    def _series(self) -> pl.Series:
        return pl.Series(self.strings, dtype=pl.String)

    def series(self, cells: Ints) -> pl.Series:
        return self._series.gather(self.text.take(cells))


def render(corpus: Corpus, tables: Iterable[tuple[int, list[Filling]]], width: int = len(SLOTS)) -> Cells:
    """Write out tables of slots, each given with its number of rows, as one table."""
    forms = corpus.columns["form"]
    strings = [*forms.vocabulary.strings, ""]
    cell_parts, token_parts, text_parts = [NO_INTS], [NO_INTS], [NO_INTS]
    lemmas: dict[Vocabulary, int] = {}  # where each vocabulary of lemmas starts in `strings`
    size = 0
    for rows, slots in tables:
        for slot, filling in enumerate(slots):
            for item in filling:
                cell_parts.append(width * item.row + (width * size + slot))
                if isinstance(item, Words):
                    text = forms.codes.take(item.token)
                    if item.lemma:
                        if (vocabulary := item.lemma[1].vocabulary) not in lemmas:
                            lemmas[vocabulary] = len(strings)
                            strings += vocabulary.strings
                        text = _lemmatise(*item.lemma, text, lemmas[vocabulary])
                    token_parts.append(item.token)
                    text_parts.append(text)
                else:
                    token_parts.append(np.full(len(item.row), -1))
                    text_parts.append(item.code + len(strings))
                    strings += item.strings
        size += rows
    cell = np.concatenate(cell_parts)
    order = cell.argsort(kind="stable")
    cell, token, text = (
        column.take(order) for column in (cell, *map(np.concatenate, (token_parts, text_parts)))
    )
    if width > 1 and len(corpus.contractions.first):
        cell, token, text = _with_articles_moved(corpus, cell, token, text, width)
    count = np.bincount(cell, minlength=width * size)

    # A cell of one piece points at its string; the others are joined.
    cell_text = np.full(width * size, len(forms.vocabulary))
    cell_text[cell] = text
    if len(several := (count.take(cell) > 1).nonzero()[0]):
        joined = _join(corpus, cell.take(several), token.take(several), text.take(several), strings)
        cell_text[count > 1] = np.arange(len(strings), len(strings) + len(joined))
        strings += joined
    return Cells(offsets(count), token, cell_text, strings, width)


def _with_articles_moved(corpus: Corpus, cell: Ints, token: Ints, text: Ints, width: int) -> list[Ints]:
    """Where two cells of a row divide a contraction, its article joins the word before: "am | Montag".

    A pronoun, as in "dele", is an argument of its own. So is an article that is all of its cell.
    """
    first, last, _ = corpus.contractions
    articles = last[(last == first + 1) & corpus.columns["dep"].among(["det"], last)]
    plain = (token >= 0) & (text == corpus.columns["form"].codes.take(token))
    follows = ~changes(cell) & (token == np.roll(token, 1) + 1)
    cut = np.flatnonzero(plain & np.isin(token, articles) & ~follows & (np.bincount(cell).take(cell) > 1))
    hosts = np.flatnonzero(plain & np.isin(token + 1, token.take(cut)) & ~np.roll(follows, -1))
    keys = cell // width * len(corpus.head) + token
    _, at, host = np.intersect1d(keys.take(cut), keys.take(hosts) + 1, return_indices=True)
    cut, hosts = cut[at], hosts[host]
    cell, place = cell.copy(), 2 * np.arange(len(cell))
    cell[cut], place[cut] = cell.take(hosts), place.take(hosts) + 1
    order = place.argsort()
    return [column.take(order) for column in (cell, token, text)]


def _unspaced(corpus: Corpus, token: Ints, pieces: NDArray[Any], gaps: Ints) -> Ints:
    """Those of the gaps after some pieces that have no space, since their script is written without."""
    left, right = token[gaps], token[gaps + 1]
    ends_sentence = np.append(corpus.is_first, True).take(left + 1)
    tight = (left < 0) | ends_sentence | ~corpus.space.take(left)
    gaps = gaps[
        tight & ((right < 0) | corpus.is_first.take(right) | ~corpus.space.take(right - 1, mode="clip"))
    ]
    if not len(gaps):
        return NO_INTS
    before, after = (
        pl.Series(pieces[at].tolist(), dtype=pl.String).str.contains(pattern).to_numpy()
        for at, pattern in [(gaps, f"{UNSPACED}$"), (gaps + 1, f"^{UNSPACED}")]
    )
    # A rule's own text, such as "is a", keeps its spaces unless it is in such a script itself.
    found: Ints = gaps[
        (before | after) & (before | (token.take(gaps) >= 0)) & (after | (token.take(gaps + 1) >= 0))
    ]
    return found


def _lemmatise(wanted: Bools, lemma: Column, text: Ints, offset: int) -> Ints:
    """Point the wanted pieces at their lemmas. A token with no lemma keeps its form."""
    codes = lemma.codes
    return np.where(wanted & (codes != lemma.vocabulary.codes.get("", -1)), codes + offset, text)


def _join(corpus: Corpus, cell: Ints, token: Ints, text: Ints, strings: list[str]) -> list[str]:
    """The text of each cell: its pieces with a space between, unless the source has none there."""
    forms = corpus.columns["form"]
    table = np.array(strings, object)
    parts = np.empty((len(cell), 2), object)
    parts[:, 1] = table.take(text)
    same_cell = cell[1:] == cell[:-1]
    adjacent = same_cell & (token[1:] == token[:-1] + 1) & (token[:-1] >= 0)
    glued = adjacent & ~corpus.space.take(token[:-1])

    respelled = (text >= len(forms.vocabulary)) & (token >= 0)
    if len(lemmas := respelled.nonzero()[0]):
        respelled[lemmas] = table.take(forms.codes.take(token.take(lemmas))) != table.take(text.take(lemmas))
        # "isn't" becomes "be n't", not "ben't"; a hyphen stays glued.
        mark = is_punctuation(corpus, token)
        glued &= ~(respelled[1:] | respelled[:-1]) | mark[1:] | mark[:-1]

    glued[_unspaced(corpus, token, parts[:, 1], (same_cell & ~glued).nonzero()[0])] = True

    first, last, surface = corpus.contractions
    if len(first):
        run = np.minimum(first.searchsorted(token), len(first) - 1)
        start = (first.take(run) == token).nonzero()[0]
        run = run.take(start)
        end = start + (last - first).take(run)
        # The stretch of consecutive, unchanged tokens that each piece is in.
        stretch = np.append(offsets((~adjacent | respelled[1:] | respelled[:-1]).astype(np.intp)), -1)
        whole = stretch.take(start) == stretch.take(end, mode="clip")
        start, end, run = start[whole], end[whole], run[whole]
        parts[start, 1] = np.array(surface.vocabulary.strings, object).take(surface.codes.take(run))
        rest = ranges(start + 1, end - start)[1]
        parts[rest, 1], glued[rest - 1] = "", True

    parts[0, 0] = ""
    parts[1:, 0] = SEPARATORS.take(2 - same_cell.astype(np.intp) - glued)
    return "".join(parts.ravel().tolist()).split("\n")
