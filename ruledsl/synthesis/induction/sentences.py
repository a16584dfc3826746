"""One sentence of a graph at a time: where a label's words are, and the routes between its nodes."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import polars as pl

from ruledsl.corpus.punctuation import is_punctuation
from ruledsl.engine.matching.graph import Graph
from ruledsl.evaluation.gold.wording import folded
from ruledsl.syntax import ast
from ruledsl.synthesis import trees
from ruledsl.synthesis.trees import BUILT

_OCCURRENCES = 4  # how many places are tried for words that a sentence repeats
_RUN = 60  # the most words that are looked up in one piece


class SlotWord(NamedTuple):
    """A part of a slot: a token, perhaps as its lemma, or else (-1) text that the sentence lacks."""

    token: int
    lemma: bool = False
    text: str = ""


Hop = tuple[ast.Edge, int]  # an edge that is followed, and the node that it leads to


class Sentences:
    """A graph as plain lists. Labelled sentences are few, and each is looked at once."""

    def __init__(self, graph: Graph) -> None:
        corpus, tokens = graph.corpus, np.arange(graph.size)
        self.graph = graph
        self.form, self.lemma = (
            corpus.column(name).strings().to_frame("text").select(folded(pl.col("text")))["text"].to_list()
            for name in ("form", "lemma")
        )
        self.dep: list[str] = corpus.column("dep").strings().to_list()
        self.head: list[int] = corpus.head.tolist()
        self.depth: list[int] = corpus.depth.tolist()
        self.node: list[int] = graph.node_of(tokens).tolist()
        self.punctuation: list[bool] = is_punctuation(corpus, tokens).tolist()
        self.members: list[list[int]] = [[] for _ in self.node]
        self.children: list[list[int]] = [[] for _ in self.node]  # a node's, in the parse
        for token, (node, head) in enumerate(zip(self.node, self.head, strict=True)):
            self.members[node].append(token)
            if head >= 0 and self.node[head] != node:
                self.children[self.node[head]].append(token)

    @cached_property
    def _hops(self) -> list[list[Hop]]:
        edges = self.graph.visible
        hops: list[list[Hop]] = [[] for _ in self.node]
        # The empty label is that of a link which a new rule can't name.
        ways = {
            code: (ast.Edge(BUILT, ">", trees.words([label])), ast.Edge(BUILT, "<", trees.words([label])))
            for code, label in enumerate(edges.labels.strings)
            if label not in (ast.NEXT, "")
        }
        for head, dependent, code in np.stack([edges.head, edges.dependent, edges.label]).T.tolist():
            if code in ways:
                down, up = ways[code]
                hops[head].append((down, dependent))
                hops[dependent].append((up, head))
        return hops

    def route(self, sources: Collection[int], target: int, most: int) -> tuple[int, list[Hop]] | None:
        """The shortest way from one of `sources` to `target`, if it has at most `most` edges."""
        routes: dict[int, tuple[int, list[Hop]]] = {source: (source, []) for source in sources}
        frontier = list(routes)
        for node in frontier:
            source, hops = routes[node]
            if node == target:
                return source, hops
            for hop in self._hops[node] if len(hops) < most else ():
                if hop[1] not in routes:
                    routes[hop[1]] = source, [*hops, hop]
                    frontier.append(hop[1])
        return None

    def subtree(self, token: int, cut: int = -1) -> list[int]:
        """The tokens of a token's node and of all that is below it, less the node `cut` and its own."""
        nodes = dict.fromkeys({self.node[token]} - {cut})
        frontier = list(nodes)
        for node in frontier:
            for below in map(self.node.__getitem__, self.children[node]):
                if below != cut and below not in nodes:
                    nodes[below] = None
                    frontier.append(below)
        return [member for node in nodes for member in self.members[node]]

    def top(self, words: list[SlotWord]) -> int:
        """The node of the highest token."""
        return self.node[min((self.punctuation[w.token], self.depth[w.token], w.token) for w in words)[2]]

    def places(self, sentence: int, text: str, fold: str) -> list[list[SlotWord]]:
        """The ways to find a slot in a sentence, given as written and in lower case."""
        first, end = self.graph.starts[sentence : sentence + 2].tolist()
        line, words = _Line(self.form, first, end), fold.split()
        spelled = text.split() if len(text.split()) == len(words) else words
        found: list[list[SlotWord]] = [[]]
        while words:
            size, runs = line.longest(words)
            runs = runs or [[SlotWord(t, True)] for t in range(first, end) if self.lemma[t] == words[0]]
            runs = runs[:_OCCURRENCES] or [[SlotWord(-1, text=spelled[0])]]
            if any(word.token >= 0 for word in found[0]):
                found = [each + _nearest(runs, each) for each in found]
            else:
                found = [found[0] + run for run in runs]
            words, spelled = words[size:], spelled[size:]
        return found


def _nearest(runs: list[list[SlotWord]], before: list[SlotWord]) -> list[SlotWord]:
    last = max(word.token for word in before)
    return min(runs, key=lambda run: (run[0] in before, run[0].token <= last, abs(run[0].token - last)))


class _Line:
    """A sentence with no spaces, since a label may be tokenised in another way."""

    def __init__(self, forms: list[str], first: int, end: int) -> None:
        bare = [form.replace(" ", "") for form in forms[first:end]]
        self.text = "".join(bare)
        self.token = dict(zip(accumulate(map(len, bare), initial=0), range(first, end + 1), strict=True))

    def longest(self, words: list[str]) -> tuple[int, list[list[SlotWord]]]:
        """How many of the first words stand together (at least 1), and the places where they do."""
        for size in range(min(len(words), _RUN), 0, -1):
            if runs := list(self._runs("".join(words[:size]))):
                return size, runs
        return 1, []

    def _runs(self, text: str) -> Iterator[list[SlotWord]]:
        at = -1
        while (at := self.text.find(text, at + 1)) >= 0:
            if at in self.token and at + len(text) in self.token:
                yield [SlotWord(token) for token in range(self.token[at], self.token[at + len(text)])]
