"""Which tokens are punctuation, and which brackets and quotes belong together."""

from __future__ import annotations

import numpy as np

from ruledsl.arrays import Bools, Ints, changes
from ruledsl.compiler.ir import Values
from ruledsl.corpus.columns import Column
from ruledsl.corpus.corpus import Corpus

# Tokenisers leave the first bracket of "owner(s)" inside the word.
OPENING = Values(frozenset({*"([{«„（［｛「『《〈【〔", "``", "-LRB-", "-LSB-", "-LCB-"}), (r"[^(]+\([^)]+",))
CLOSING = Values(frozenset({*")]}»）］｝」』》〉】〕", "''", "-RRB-", "-RSB-", "-RCB-"}))
# These open or close by their place: English opens with the mark that German closes with.
QUOTES = Values(frozenset({'"', "“", "”", "„"}))
# Parts of speech play no part, since the tagger runs only for rules that test them.
MARKS = Values(OPENING.words | CLOSING.words | QUOTES.words | {*".,;:!?–—…。、，；：！？،؛؟", "--", "..."})
QUOTATION_MARKS = Values(QUOTES.words | {*"«»「」『』", "``", "''"})
PUNCT = Values(frozenset({"punct"}))
# Parsers also label words `punct`, such as the "n’t" of "isn’t", and those must not be trimmed away.
SYMBOLS = Values(frozenset(), (r"[^\p{L}\p{N}]+",))


def _has(corpus: Corpus, attribute: str, values: Values, tokens: Ints) -> Bools:
    column = corpus.columns[attribute]
    return column.vocabulary.mask(values).take(column.codes.take(tokens))


def is_punctuation(corpus: Corpus, tokens: Ints, dep: Column | None = None) -> Bools:
    """`dep` has these tokens' labels, if edits may have changed them."""
    dep = dep or corpus.columns["dep"].take(tokens)
    labelled = dep.vocabulary.mask(PUNCT).take(dep.codes) & _has(corpus, "form", SYMBOLS, tokens)
    return labelled | _has(corpus, "form", MARKS, tokens)


def is_quote(corpus: Corpus, tokens: Ints) -> Bools:
    return _has(corpus, "form", QUOTATION_MARKS, tokens)


def partners(corpus: Corpus, groups: Ints, tokens: Ints) -> Ints:
    """For each token, the row of the bracket or quote that it pairs with in its group, or -1."""
    partner = np.full(len(tokens), -1)
    sign = _has(corpus, "form", OPENING, tokens).astype(np.intp) - _has(corpus, "form", CLOSING, tokens)
    quotes = _has(corpus, "form", QUOTES, tokens).nonzero()[0]
    if len(quotes):
        # The sentence's own quotes tell whether one opens, since a group may start inside a quotation.
        form = corpus.columns["form"]
        every = form.vocabulary.mask(QUOTES).take(form.codes).nonzero()[0]
        start = corpus.starts.take(corpus.sentence.take(tokens.take(quotes)))
        sign[quotes] = 1 - 2 * ((every.searchsorted(tokens.take(quotes)) - every.searchsorted(start)) % 2)
    marks = sign.nonzero()[0]
    if len(marks) > 1:
        sign, group = sign.take(marks), groups.take(marks)
        level = sign.cumsum() + (sign < 0)
        order = np.lexsort((level, group))
        sign, marks = sign.take(order), marks.take(order)
        together = ~(changes(group.take(order)) | changes(level.take(order)))[1:]
        opens = (together & (sign[:-1] > 0) & (sign[1:] < 0)).nonzero()[0]
        partner[marks[opens]], partner[marks[opens + 1]] = marks[opens + 1], marks[opens]
    return partner
