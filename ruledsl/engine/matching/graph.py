"""The graph that rules match: the parse, as the edit rules have left it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ruledsl.arrays import NO_INTS, Bools, Ints, offsets, ranges
from ruledsl.compiler.ir import Definition, Entities
from ruledsl.corpus.attributes import feature, flag
from ruledsl.corpus.columns import Column, Vocabulary
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.heads import depths, projective
from ruledsl.corpus.punctuation import is_punctuation
from ruledsl.engine.matching.adjacency import Adjacency
from ruledsl.engine.matching.edges import Edges, ParseEdges
from ruledsl.lazy import lazy
from ruledsl.syntax.ast import NEXT
from ruledsl.syntax.attributes import stored_column
from ruledsl.syntax.labels import spellings

# A corpus's edges carry their indexes, which later runs on that corpus reuse.
_PARSES: WeakKeyDictionary[Corpus, Edges] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Graph:
    """All sentences as one graph. A node goes by the index of its head token.

    A graph may hold several copies of a sentence, so its tokens are not always the corpus's.
    """

    corpus: Corpus
    starts: Ints
    parse: Edges  # between tokens
    added: Edges  # between tokens: links, enhanced edges and word order
    origin: Ints | None = None  # each token's index in the corpus, where that differs
    node: Ints | None = None  # each token's node, once there has been a merge
    dropped: Bools | None = None
    # The columns that `set` and `attach` have changed, over this graph's tokens. New heads show as `dep`.
    edited: Mapping[str, Column] = field(default_factory=dict)

    @classmethod
    def of(cls, corpus: Corpus, word_order: bool = False) -> Graph:
        """The graph before any rule. `word_order` adds the `@next` edges."""
        if corpus not in _PARSES:
            dep = corpus.columns["dep"]
            _PARSES[corpus] = ParseEdges(corpus.head, dep.codes, dep.vocabulary)
        parse = _PARSES[corpus]
        graph = cls(corpus, corpus.starts, parse, parse.with_edges(NO_INTS, NO_INTS, NO_INTS))
        head, dependent, label = corpus.enhanced
        if len(head):
            graph = graph.link(head, dependent, label.codes, label.vocabulary.strings)
        if word_order:
            left = (graph.sentence[1:] == graph.sentence[:-1]).nonzero()[0]
            graph = graph.link(left, left + 1, np.zeros_like(left), [NEXT])
        return graph

    @property
    def size(self) -> int:
        return self.parse.size

    @lazy
    def sentence(self) -> Ints:
        """Each token's sentence in this graph. After `by_document`, that is its document."""
        if self.starts is self.corpus.starts:
            return self.corpus.sentence
        return np.arange(len(self.starts) - 1).repeat(np.diff(self.starts))

    def by_document(self) -> Graph:
        """The first graph of a corpus, with documents as the units that `copy` copies."""
        return replace(self, starts=self.starts.take(self.corpus.document_starts))

    def in_corpus(self, tokens: Ints) -> Ints:
        return tokens if self.origin is None else self.origin.take(tokens)

    @property
    def heads(self) -> Ints:
        """Each token's head in the parse, or -1."""
        return self.parse.heads

    @lazy
    def _columns(self) -> dict[str, Column]:
        return dict(self.edited)

    def _is_edited(self, attribute: str) -> bool:
        return (
            bool(self.edited)
            and ("dep" if attribute == "projective" else stored_column(attribute)) in self.edited
        )

    def column(self, attribute: str) -> Column:
        """An attribute as edits have left it. `codes` knows where a token is in it."""
        if not self._is_edited(attribute):
            return self.corpus.column(attribute)
        if attribute == "projective" and attribute not in self._columns:
            self._columns[attribute] = flag(projective(self.heads))
        elif attribute not in self._columns:
            key = attribute.removeprefix("misc.")
            self._columns[attribute] = self.edited[stored_column(attribute)].map(lambda s: feature(s, key))
        return self._columns[attribute]

    def codes(self, attribute: str, tokens: Ints | None = None) -> Ints:
        """For these tokens, or for all, the attribute's codes in its column's vocabulary."""
        codes = self.column(attribute).codes
        if not self._is_edited(attribute):
            tokens = self.origin if tokens is None else self.in_corpus(tokens)
        return codes if tokens is None else codes.take(tokens)

    def values(self, attribute: str, tokens: Ints | None = None) -> Column:
        return Column.encoded(self.codes(attribute, tokens), self.column(attribute).vocabulary)

    def node_of(self, tokens: Ints) -> Ints:
        return tokens if self.node is None else self.node.take(tokens)

    def live(self, tokens: Ints) -> Ints:
        """Those of the tokens that stand for a node which has not been dropped."""
        if self.node is not None:
            tokens = tokens[self.node.take(tokens) == tokens]
        return tokens if self.dropped is None else tokens[~self.dropped.take(tokens)]

    @lazy
    def _members(self) -> Adjacency:
        tokens = np.arange(self.size)
        return Adjacency(self.node_of(tokens), tokens, self.size)

    def members(self, nodes: Ints, reserve: Callable[[Ints, Ints], None] | None = None) -> tuple[Ints, Ints]:
        """Every (row of `nodes`, token of that node), in order."""
        if self.node is None:
            return np.arange(len(nodes)), nodes
        return self._members.follow(nodes, reserve)

    @property
    def hides_tokens(self) -> bool:
        return self.node is not None or self.dropped is not None

    # What `definitions` has worked out for this graph, and what it is working on.

    @lazy
    def relations(self) -> dict[tuple[Definition, bool], Any]:
        return {}

    @lazy
    def evaluating(self) -> list[Definition]:
        return []

    @lazy
    def mentions(self) -> dict[Entities, Any]:
        return {}

    @lazy
    def routes(self) -> dict[object, Edges]:
        """The edges that phrases follow, by their `along`, `with` and `without`."""
        return {}

    # The edges that premises are matched in.

    @lazy
    def visible(self) -> Edges:
        """The edges between live nodes."""
        return self._between_nodes(self._all)

    @lazy
    def visible_parse(self) -> Edges:
        """The same without links."""
        return self._between_nodes(self.parse) if len(self.added.head) else self.visible

    @lazy
    def complete(self) -> Edges:
        """What `unless` sees: also dropped nodes, and each token of a merged node with its own edges."""
        return self._with_tokens(self._all)

    @lazy
    def complete_parse(self) -> Edges:
        return self._with_tokens(self.parse) if len(self.added.head) else self.complete

    def _with_tokens(self, edges: Edges) -> Edges:
        if self.node is None:
            return edges
        head, dependent = self.node.take(edges.head), self.node.take(edges.dependent)
        to_token = ((head != edges.head) & (head != edges.dependent)).nonzero()[0]
        to_node = ((dependent != edges.dependent) & (head != dependent)).nonzero()[0]
        return edges.with_edges(
            np.concatenate([edges.head, head[to_token], head[to_node]]),
            np.concatenate([edges.dependent, edges.dependent[to_token], dependent[to_node]]),
            np.concatenate([edges.label, edges.label[to_token], edges.label[to_node]]),
        )

    @lazy
    def _all(self) -> Edges:
        if not len(self.added.head):
            return self.parse
        edges = _union(self.parse, self.added)
        edges.parts = self.parse, self.added
        return edges

    def _between_nodes(self, edges: Edges) -> Edges:
        if not self.hides_tokens:
            return edges
        head, dependent = self.node_of(edges.head), self.node_of(edges.dependent)
        keep = head != dependent
        if self.dropped is not None:
            keep &= ~(self.dropped.take(head) | self.dropped.take(dependent))
        kept = keep.nonzero()[0]
        dependent = dependent.take(kept)
        # Still a tree if each node is entered at its head token alone, which is its highest.
        tree = edges.tree and bool((dependent == edges.dependent.take(kept)).all())
        return edges.with_edges(head.take(kept), dependent, edges.label.take(kept), tree)

    # Edits. Each returns a new graph.

    def spelled(self, names: list[str]) -> list[str]:
        """Labels in the graph's own spelling where it has one."""
        known = self.added.labels.codes
        return [next((s for s in (name, *spellings(name)) if s in known), name) for name in names]

    def _encoded(self, label: Ints, names: list[str]) -> tuple[Ints, Vocabulary]:
        """The codes of `names[label]`, in a vocabulary that extends the graph's."""
        labels = self.added.labels
        if any(name not in labels.codes for name in names):
            labels = Vocabulary(list(dict.fromkeys([*labels.strings, *names])))
        return np.array([labels.codes[name] for name in names], np.int32).take(label), labels

    def with_column(self, name: str, column: Column) -> Graph:
        return replace(self, edited={**self.edited, name: column})

    def attach(self, head: Ints, dependent: Ints, label: Ints, names: list[str]) -> Graph:
        """Give tokens these heads and the labels `names[label]`, which must leave a tree."""
        (codes, labels), dep = self._encoded(label, names), self.codes("dep").astype(np.int32)
        heads = self.heads.copy()
        heads[dependent], dep[dependent] = head, codes
        parse = ParseEdges(heads, dep, labels)
        added = parse.with_edges(self.added.head, self.added.dependent, self.added.label)
        return replace(self, parse=parse, added=added).with_column("dep", Column.encoded(dep, labels))

    def link(self, head: Ints, dependent: Ints, label: Ints, names: list[str]) -> Graph:
        """Add edges labelled `names[label]`."""
        names, kept = self.spelled(names), (head != dependent).nonzero()[0]
        codes, labels = self._encoded(label.take(kept), names)
        new = Edges(head.take(kept), dependent.take(kept), codes, labels, self.size, False)
        graph = replace(self, added=_union(self.added, new))
        for (definition, complete), relation in self.relations.items():
            if definition.follows is not None and definition.follows.isdisjoint(names):
                graph.relations[definition, complete] = relation
        return graph

    def drop(self, nodes: Ints) -> Graph:
        dropped = np.zeros(self.size, bool) if self.dropped is None else self.dropped.copy()
        dropped[nodes] = True
        return replace(self, dropped=dropped)

    def merge(self, left: Ints, right: Ints) -> Graph:
        """Join each pair of nodes. Its highest token heads the result: of equals a word, or the first."""
        node = np.arange(self.size) if self.node is None else self.node.copy()
        own = depths(self.heads) if "dep" in self.edited else None
        while len(apart := (left != right).nonzero()[0]):
            left, right = left.take(apart), right.take(apart)
            left_depth, right_depth = (
                self.corpus.depth.take(self.in_corpus(n)) if own is None else own.take(n)
                for n in (left, right)
            )
            lower = np.where(left_depth > right_depth, left, right)
            if len(tied := (left_depth == right_depth).nonzero()[0]):
                ranks = (
                    is_punctuation(self.corpus, self.in_corpus(n)) * self.size + n
                    for n in (left.take(tied), right.take(tied))
                )
                lower[tied] = np.maximum(*ranks) % self.size
            # Where a node has several partners one wins now, and the others in a later round.
            node[lower] = left + right - lower
            _jump(node, lower)
            left, right = node.take(left), node.take(right)
        _jump(node, slice(None))
        return replace(self, node=node)

    def copy(self, copies: Copies) -> Graph:
        """The graph of chosen sentences, each as often as it is chosen."""
        tokens, size = copies.tokens, len(copies.tokens)

        def moved(edges: Edges) -> Edges:
            rows, shift = copies.spread(edges.dependent)
            head, dependent = edges.head.take(rows) + shift, edges.dependent.take(rows) + shift
            return Edges(head, dependent, edges.label.take(rows), edges.labels, size, edges.tree)

        return Graph(
            self.corpus,
            copies.starts,
            moved(self.parse),
            moved(self.added),
            self.in_corpus(tokens),
            None if self.node is None else self.node.take(tokens) - tokens + np.arange(size),
            None if self.dropped is None else self.dropped.take(tokens),
            {name: column.take(tokens) for name, column in self.edited.items()},
        )


class Copies:
    """Where tokens go when a new graph is made of `sentences` of an old one."""

    def __init__(self, graph: Graph, sentences: Ints) -> None:
        self._first = graph.starts.take(sentences)
        self._end = graph.starts.take(sentences + 1)
        self.starts = offsets(self._end - self._first)
        self.tokens = ranges(self._first, self._end - self._first)[1]

    def spread(self, anchors: Ints) -> tuple[Ints, Ints]:
        """For a table whose rows lie at these old tokens: each copy of a row, and how far it moves."""
        order = anchors.argsort(kind="stable")
        first, end = (anchors.take(order).searchsorted(bound) for bound in (self._first, self._end))
        sentence, rows = ranges(first, end - first)
        return order.take(rows), (self.starts[:-1] - self._first).take(sentence)


def _union(old: Edges, new: Edges) -> Edges:
    """`new` has the later label vocabulary, which extends the earlier one."""
    return new.with_edges(
        np.concatenate([old.head, new.head]),
        np.concatenate([old.dependent, new.dependent]),
        np.concatenate([old.label, new.label], dtype=np.int32),
    )


def _jump(parent: Ints, among: Ints | slice) -> None:
    """Point the chosen entries at their roots."""
    while ((above := parent.take(parent[among])) != parent[among]).any():
        parent[among] = above
