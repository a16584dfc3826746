"""Rebuilding each CoNLL-U sentence's text, and finding where its words lie in it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.arrays import Bools, Ints, offsets, ranges
from ruledsl.corpus.columns import Column, detokenize, spaced_codes
from ruledsl.corpus.conllu.fields import Fields
from ruledsl.corpus.conllu.trees import Trees
from ruledsl.corpus.corpus import Contractions


class Spacing(NamedTuple):
    """The sentences' texts, and the fields of a `Corpus` that locate words in them."""

    sentences: pl.Series
    space: Bools
    begin: Ints
    end: Ints
    contractions: Contractions


def _texts(strings: pl.Series, codes: Ints, space: Bools, starts: Ints) -> pl.Series:
    """As `detokenize`, but several times quicker for a whole batch."""
    pieces = pl.concat([strings, strings + " ", strings + "\n"], rechunk=True)
    joined = pieces.gather(spaced_codes(len(strings), codes, space, starts)).str.join("")
    return joined.str.split("\n").explode().head(-1)


def _without_spaces(strings: pl.Series) -> pl.Series:
    return strings.str.replace_all(r"\s+", "")


def _space_in_text(texts: pl.Series, sizes: Ints, starts: Ints) -> Bools:
    """Whether a space follows each token, if the texts spell the tokens, whose byte sizes are given."""
    text = texts.str.join("\t").str.replace_all(r"[^\S \t]", " ").cast(pl.Binary).item() + b"\t"
    buffer = np.frombuffer(text, np.uint8)
    gaps = np.flatnonzero((buffer == 32) | (buffer == 9))
    visible = gaps - np.arange(len(gaps))  # the bytes before each gap that are not white space
    marks = np.zeros(len(buffer), bool)
    marks[visible] = True
    ends = offsets(sizes)
    shift = np.append(0, visible[buffer.take(gaps) == 9][:-1]) - ends.take(starts[:-1])
    space: Bools = marks.take(ends[1:] + shift.repeat(np.diff(starts)), mode="clip")
    return space


def _space_in_misc(fields: Fields) -> Bools:
    return fields.column("MISC").apply(lambda misc: "spaceafter=no" not in misc.lower())


def read_spacing(trees: Trees, form: Column, texts: pl.Series) -> Spacing:
    """Follow `texts`, the `# text` comments, where they spell the words, and MISC elsewhere."""
    starts, first, last = trees.starts, trees.first, trees.last
    range_fields = trees.lines.fields(trees.ranges)
    surface = range_fields.column("FORM")
    counts = last - first + 1
    parts = ranges(first, counts)[1]
    spelled = detokenize(
        form.vocabulary.strings, form.codes[parts], np.zeros(len(parts), bool), offsets(counts)
    )
    fused = np.flatnonzero((pl.Series(spelled, dtype=pl.String) != surface.strings()).to_numpy())
    contractions = Contractions(first[fused], last[fused], surface.take(fused))

    # A contraction's last word is written as its surface form, and its inner words as empty strings.
    strings = [*form.vocabulary.strings, *surface.vocabulary.strings, ""]
    owner, inner = ranges(contractions.first, counts[fused] - 1)
    codes = form.codes.astype(np.intp)
    codes[inner] = len(strings) - 1
    codes[contractions.last] = contractions.surface.codes + len(form.vocabulary)
    vocabulary = pl.Series(strings, dtype=pl.String)

    texts = texts.fill_null("").str.replace_all("\t", " ", literal=True)
    sizes = _without_spaces(vocabulary).str.len_bytes().to_numpy().astype(np.intp).take(codes)
    space = _space_in_text(texts, sizes, starts)
    space[inner] = False
    sentences = _texts(vocabulary, codes, space, starts)
    doubtful = (sentences != texts).arg_true().to_numpy()
    unaligned = doubtful[
        (_without_spaces(sentences[doubtful]) != _without_spaces(texts[doubtful])).to_numpy()
    ]
    if len(unaligned):
        lengths = np.diff(starts)[unaligned]
        words = ranges(starts[unaligned], lengths)[1]
        stated = np.ones(len(space), bool)
        stated[words] = _space_in_misc(trees.fields.take(words))
        closing = stated[last] & _space_in_misc(range_fields)
        stated[parts] = False
        stated[last] = closing
        space[words] = stated[words]
        sentences.scatter(unaligned, _texts(vocabulary, codes[words], space[words], offsets(lengths)))

    length = vocabulary.str.len_chars().to_numpy().astype(np.intp).take(codes)
    begin = offsets(length + space)
    begin = begin[:-1] - begin.take(starts[:-1]).repeat(np.diff(starts))
    end = begin + length
    end[inner] = end[contractions.last[owner]]
    space[inner] = True
    return Spacing(sentences, space, begin, end, contractions)
