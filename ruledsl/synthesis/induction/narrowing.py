"""Choosing the tests that keep a path's good matches and lose its bad ones."""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ruledsl.arrays import Bools, Floats, Ints
from ruledsl.compiler.ir import Values
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.entities import Mentions
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matches import Matches
from ruledsl.syntax import ast
from ruledsl.synthesis import trees
from ruledsl.synthesis.induction.drafts import Distance, Draft, approach, matcher_of
from ruledsl.synthesis.induction.word_lists import WordLists, word_attribute

MOST_TESTS = 4
# What a test, and each value in it, must earn, in correct triples. It keeps chance out of the rules.
TEST_COST = 0.5
LISTED_COST = 0.4
BARRED_COST = 1.2
_ENDS = ("s", "o")


class Feature(NamedTuple):
    """An attribute of one node of a path, which a test may ask about."""

    node: int
    attribute: str
    codes: Ints  # for each match, an index into `values`
    values: list[str]
    listed: bool  # whether a test may list the values that pass, as well as those that fail


class ArgumentFilters:
    """What one training set's word lists say of the nodes at the ends of a path, in one graph."""

    def __init__(self, graph: Graph, lists: WordLists, mentions: Mentions) -> None:
        self._size = graph.size
        words = graph.corpus.column(lists.attribute)
        *self.barred, named = (
            words.vocabulary.mask(Values(frozenset(each))).take(words.codes)
            for each in (*lists.barred, lists.names)
        )
        self.named = [named, named]
        for end, types in enumerate(lists.types):
            if types:
                typed = mentions.kind.among(map(str.lower, types), np.arange(len(mentions)))
                self.named[end] = np.bincount(graph.node_of(mentions.head[typed]), minlength=graph.size) > 0
        self._pairs = {}
        for end, distance in product((0, 1), (Distance.CONJUNCTS, Distance.TRANSPARENT)):
            between, argument = approach(end, distance, lists), trees.node(_ENDS[end])
            chain = trees.chain(*between, argument) if end else trees.chain(argument, *between)
            matches = matcher_of(ast.Pattern(trees.BUILT, (chain,)))(graph)
            self._pairs[end, distance] = np.sort(self._keys(matches, end))

    def _keys(self, matches: Matches, end: int) -> Ints:
        return matches[_ENDS[end]] * self._size + matches[_ENDS[end] + "1"]

    def within(self, matches: Matches, end: int, distance: Distance) -> Bools:
        """The matches whose argument is no further than this from the end of the path."""
        marks: Bools = matches[_ENDS[end]] == matches[_ENDS[end] + "1"]
        if distance is not Distance.NONE:
            rows, pairs = (~marks).nonzero()[0], self._pairs[end, distance]
            keys = self._keys(matches, end).take(rows)
            marks[rows] = pairs.take(pairs.searchsorted(keys), mode="clip") == keys
        return marks


def features_of(draft: Draft, matches: Matches, corpus: Corpus) -> list[Feature]:
    features = []
    for (node, name), attribute in product(enumerate(draft.plain_names()), (word_attribute(corpus), "pos")):
        column = corpus.column(attribute)
        # A list of the arguments that were seen would find nothing new.
        listed = attribute == "pos" or name not in _ENDS
        seen, codes = np.unique(column.codes.take(matches[name]), return_inverse=True)
        values = [column.vocabulary.strings[code] for code in seen.tolist()]
        features.append(Feature(node, attribute, codes, values, listed))
    return features


def narrow(
    draft: Draft, matches: Matches, features: list[Feature], ends: ArgumentFilters, worth: Floats
) -> tuple[Draft, Bools]:
    """The draft with the tests that raise its matches' total worth most, and the matches that pass.

    A test is a filter on the table of matches, so nothing is matched again.
    """
    within = {(end, distance): ends.within(matches, end, distance) for end in (0, 1) for distance in Distance}
    passed = within[0, Distance.TRANSPARENT] & within[1, Distance.TRANSPARENT]
    passed &= ~ends.barred[0].take(matches["s"]) & ~ends.barred[1].take(matches["o"])
    if draft.named:
        passed &= ends.named[0].take(matches["s"]) & ends.named[1].take(matches["o"])
    features, before = list(features), matches["s"] < matches["o"]
    # A switch sets the word order, or one end's distance.
    switches: list[tuple[bool | tuple[int, Distance], Bools]] = [
        (True, before),
        (False, ~before),
        *within.items(),
    ]
    for _ in range(MOST_TESTS):
        rows = (passed & (worth != 0)).nonzero()[0]
        weights = worth.take(rows)
        options = [(*_values(each, rows, weights), i) for i, each in enumerate(features)]
        gain, chosen, negated, index = max(options, key=lambda option: option[0])
        gains = [-weights[~keeps.take(rows)].sum() for _, keeps in switches]
        if max(gain, *gains) <= TEST_COST:
            break
        if max(gains) >= gain:
            switch, keeps = switches[gains.index(max(gains))]
            if isinstance(switch, bool):
                draft = replace(draft, subject_first=switch)
            else:
                draft = replace(draft, distance=_with(draft.distance, *switch))
        else:
            feature = features.pop(index)
            values = tuple(sorted(feature.values[code] for code in chosen.nonzero()[0]))
            test = feature.node, trees.value_test(feature.attribute, trees.words(values), negated)
            draft, keeps = replace(draft, tests=(*draft.tests, test)), chosen.take(feature.codes) ^ negated
        passed &= keeps
    # Transparent nouns that the labels never bear out would only be noise in the rule's text.
    for end in (0, 1):
        near = within[end, Distance.CONJUNCTS]
        if draft.distance[end] is Distance.TRANSPARENT and worth[passed & ~near].sum() <= 0:
            draft, passed = (
                replace(draft, distance=_with(draft.distance, end, Distance.CONJUNCTS)),
                passed & near,
            )
    return draft, passed


def _with(pair: tuple[Distance, Distance], end: int, value: Distance) -> tuple[Distance, Distance]:
    return (pair[0], value) if end else (value, pair[1])


def _values(feature: Feature, rows: Ints, weights: Floats) -> tuple[float, Bools, bool]:
    """The gain of the best test on a feature, its values, and whether they are the ones that fail."""
    sums = np.bincount(feature.codes.take(rows), weights, len(feature.values))
    bad, good = sums < -BARRED_COST, sums > LISTED_COST
    barring = float((-sums[bad] - BARRED_COST).sum())
    listing = float((sums[good] - LISTED_COST).sum() - sums.sum()) if feature.listed and good.any() else 0.0
    return (listing, good, False) if listing > barring else (barring, bad, True)
