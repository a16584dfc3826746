"""Node tests, which are decided once for each string of a vocabulary."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ruledsl.arrays import Bools, Ints, positions
from ruledsl.corpus.columns import Values, encode
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.matching.graph import Graph
from ruledsl.syntax import ast
from ruledsl.syntax.labels import spellings


def values_of(choice: ast.Choice) -> Values:
    words = frozenset(value.text for value in choice if isinstance(value, ast.Word))
    return Values(words, tuple(sorted(value.pattern for value in choice if isinstance(value, ast.Regex))))


def labels_of(choice: ast.Choice) -> Values:
    """As `values_of`, with every spelling of each label."""
    words, regexes = values_of(choice)
    return Values(frozenset(spelling for word in words for spelling in spellings(word)), regexes)


class NodeTest(NamedTuple):
    attribute: str
    values: Values
    negated: bool

    @classmethod
    def of(cls, test: ast.Test) -> NodeTest:
        values = labels_of(test.values) if test.attribute.text == "dep" else values_of(test.values)
        return cls(test.attribute.text, values, test.negated)

    def mask(self, corpus: Corpus) -> Bools:
        """Which strings of the attribute's vocabulary pass."""
        vocabulary = corpus.column(self.attribute).vocabulary
        mask = vocabulary.mask(self.values)
        if self.attribute not in ast.ATTRIBUTES:
            # A feature such as `PronType=Int,Rel` has each of its values.
            owners = [code for code, string in enumerate(vocabulary.strings) for _ in string.split(",")]
            codes, parts = encode(part for string in vocabulary.strings for part in string.split(","))
            mask = mask.copy()
            mask[np.array(owners, np.intp)[parts.mask(self.values).take(codes)]] = True
        return ~mask if self.negated else mask

    def share(self, corpus: Corpus) -> float:
        """The share of the corpus's tokens that pass."""
        return int(corpus.column(self.attribute).counts.dot(self.mask(corpus))) / max(len(corpus.head), 1)

    def possible(self, corpus: Corpus) -> bool:
        """False if no token passes. Some tests are not worth the look."""
        if self.negated or self.attribute not in ast.ATTRIBUTES:
            return True
        return bool(corpus.column(self.attribute).vocabulary.find(self.values))

    def holds(self, graph: Graph, nodes: Ints) -> Bools:
        return self.mask(graph.corpus).take(
            graph.corpus.column(self.attribute).codes.take(graph.in_corpus(nodes))
        )

    def tokens(self, graph: Graph) -> Ints:
        """All the graph's tokens that pass."""
        codes = graph.corpus.column(self.attribute).codes
        return positions(codes if graph.origin is None else codes.take(graph.origin), self.mask(graph.corpus))
