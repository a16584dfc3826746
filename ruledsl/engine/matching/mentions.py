"""Mentions as nodes of the graph, and the operators that walk into and out of them.

Mentions may overlap, so they can't be merged nodes. In a walk, each has two numbers beyond the graph's size,
both equal to its head node modulo that size. A step arrives at a word and, under the first number, at each
mention around that word. A test of the type then accepts the mention and gives it the second number, from
which the next step leaves by any of its words' outer edges.
"""

from __future__ import annotations

from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from ruledsl.arrays import Bools, Ints, distinct, offsets, ranges
from ruledsl.compiler import ir
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.entities import Mentions, find_entities
from ruledsl.engine.matching.adjacency import Adjacency
from ruledsl.engine.matching.entity_types import dictionaries
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.node_tests import Filter
from ruledsl.engine.matching.operators import Operator
from ruledsl.engine.matching.walks import NODE_BITS, TooManyMatches, View, Walks, stack

_FOUND: WeakKeyDictionary[Corpus, WeakKeyDictionary[ir.Entities, Mentions]] = WeakKeyDictionary()


def mentions_in(corpus: Corpus, entities: ir.Entities) -> Mentions:
    known = _FOUND.setdefault(corpus, WeakKeyDictionary())
    if entities not in known:
        known[entities] = find_entities(corpus, entities.types, dictionaries(entities))
    return known[entities]


def sentence_with_mentions(corpus: Corpus, sentence: int, entities: ir.Entities) -> Corpus:
    """One sentence as a corpus, whose mentions stay as its document makes them."""
    part, (start, end) = corpus.take(np.array([sentence])), corpus.starts[sentence : sentence + 2].tolist()
    rows = mentions_in(corpus, entities).frame.filter(pl.col("first").is_between(start, end, "left"))
    _FOUND[part] = WeakKeyDictionary(
        {entities: Mentions(part, rows.with_columns(pl.col("first", "last") - start))}
    )
    return part


class MentionNodes:
    """The mentions of one graph, sorted by their head nodes. `index` has each one's row in `table`."""

    def __init__(self, graph: Graph, entities: ir.Entities) -> None:
        self.table = table = mentions_in(graph.corpus, entities)
        self.size, token, index = graph.size, table.head, np.arange(len(table))
        if graph.origin is not None:
            token, index = Adjacency(table.head, index, len(graph.corpus.head)).follow(graph.origin)
        order = graph.node_of(token).argsort(kind="stable")
        token, self.index = token.take(order), index.take(order)
        self.head, shift = graph.node_of(token), token - table.head.take(self.index)
        self.first, self.last = table.first.take(self.index) + shift, table.last.take(self.index) + shift
        self._starts = offsets(np.bincount(self.head, minlength=self.size))
        self.arrived = self.head + self.size * (
            1 + 2 * (np.arange(len(order)) - self._starts.take(self.head))
        )
        self.accepted = self.arrived + self.size
        if self.accepted.max(initial=0) >> NODE_BITS:
            raise TooManyMatches(int(self.head[self.accepted.argmax()]))
        # A mention's words are both its tokens and the nodes that merges have put them in.
        mention, word = ranges(self.first, self.last - self.first + 1)
        keys = np.concatenate([mention * self.size + word, mention * self.size + graph.node_of(word)])
        self._keys = keys.take(distinct(keys))
        mention, word = np.divmod(self._keys, self.size)
        self.words, self.around = Adjacency(mention, word, len(order)), Adjacency(word, mention, self.size)

    @classmethod
    def of(cls, graph: Graph, entities: ir.Entities) -> MentionNodes:
        if entities not in graph.mentions:
            graph.mentions[entities] = cls(graph, entities)
        found: MentionNodes = graph.mentions[entities]
        return found

    def mention(self, nodes: Ints) -> Ints:
        """The mention that each node is, or -1 for a word or for no node."""
        times, head = np.divmod(nodes, self.size)
        return np.where(times > 0, self._starts.take(head) + (times - 1) // 2, -1)

    def rows(self, nodes: Ints) -> Ints:
        """As `mention`, but its row in `table`."""
        return np.append(self.index, -1).take(self.mention(nodes))

    def is_accepted(self, nodes: Ints) -> Bools:
        accepted: Bools = (nodes >= self.size) & (nodes // self.size % 2 == 0)
        return accepted

    def headed_by(self, nodes: Ints) -> tuple[Ints, Ints]:
        return ranges(self._starts.take(nodes), np.diff(self._starts).take(nodes))

    def contains(self, mention: Ints, nodes: Ints) -> Bools:
        keys = mention * self.size + nodes
        found: Bools = np.append(self._keys, -1).take(self._keys.searchsorted(keys)) == keys
        found &= (mention >= 0) & (nodes >= 0)
        return found

    def of_types(self, types: Iterable[str]) -> Bools:
        return self.table.kind.among(types, self.index)

    def coincide(self, one: Ints, other: Ints) -> Bools:
        """Whether two nodes are one word, a mention and one of its words, or mentions of the same words."""
        a, b = self.mention(one), self.mention(other)
        first, last = np.append(self.first, -1), np.append(self.last, -1)
        alike = (a >= 0) & (first.take(a) == first.take(b)) & (last.take(a) == last.take(b))
        inside = (self.contains(a, other) & (b < 0)) | (self.contains(b, one) & (a < 0))
        same: Bools = (one == other) | alike | inside
        return same


def _kinds(test: ir.Mention) -> frozenset[str]:
    return frozenset(name.text.lower() for name in test.types)


class InMention(Filter):
    """A word is in a mention of some types, or a mention has one of them."""

    def __init__(self, test: ir.Mention) -> None:
        self.entities, self.types, self.negated = test.entities, _kinds(test), test.negated

    def possible(self, view: View) -> bool:
        return self.negated or bool(MentionNodes.of(view.graph, self.entities).of_types(self.types).any())

    def holds(self, view: View, nodes: Ints) -> Bools:
        mentions = MentionNodes.of(view.graph, self.entities)
        row, around = mentions.around.follow(nodes % mentions.size)
        fits = mentions.of_types(self.types).take(around)
        fits &= mentions.coincide(mentions.accepted.take(around), nodes.take(row))
        found = np.zeros(len(nodes), bool)
        found[row[fits]] = True
        return ~found if self.negated else found


class AtHead(Filter):
    """A test that a mention passes if its head word does."""

    def __init__(self, test: Filter) -> None:
        self.test, self.evaluates = test, test.evaluates

    def possible(self, view: View) -> bool:
        return self.test.possible(view)

    def cost(self, view: View) -> float:
        return self.test.cost(view)

    def holds(self, view: View, nodes: Ints) -> Bools:
        return self.test.holds(view, nodes % view.graph.size)


class MentionValue(Filter):
    """A test of a mention's own attribute, such as `id`. No word passes it."""

    def __init__(self, test: ir.ValueTest, entities: ir.Entities) -> None:
        self.test, self.entities = test, entities

    def possible(self, view: View) -> bool:
        return True

    def holds(self, view: View, nodes: Ints) -> Bools:
        mentions = MentionNodes.of(view.graph, self.entities)
        column = mentions.table.column(self.test.attribute.text)
        passes = column.vocabulary.mask(self.test.choice.values).take(column.codes) != self.test.negated
        return np.append(passes, False).take(mentions.rows(nodes))


class _AmongMentions(Operator):
    """An operator that treats each walk's node on its own. It takes no edge, unless it says so."""

    shortest, longest, directions = 0, 0, frozenset[bool]()
    among_words = False

    def __init__(self, entities: ir.Entities, types: frozenset[str]) -> None:
        self.entities, self.types = entities, types

    def mentions(self, view: View) -> MentionNodes:
        return MentionNodes.of(view.graph, self.entities)

    def possible(self, view: View) -> bool:
        return True

    def in_tree(self, view: View) -> bool:
        return False

    def _reverse(self) -> Operator:
        return self


def _moved(walks: Walks, rows: Ints, nodes: Ints) -> Walks:
    return walks.take(rows)._replace(node=nodes)


class Accept(_AmongMentions):
    """`is TYPE` in a path: go on as a mention of one of the types."""

    def __init__(self, test: ir.Mention) -> None:
        super().__init__(test.entities, _kinds(test))

    def possible(self, view: View) -> bool:
        return bool(self.mentions(view).of_types(self.types).any())

    def walk(self, view: View, walks: Walks) -> Walks:
        mentions = self.mentions(view)
        mention = mentions.mention(walks.node)
        rows = np.append(mentions.of_types(self.types), False).take(mention).nonzero()[0]
        return _moved(walks, rows, mentions.accepted.take(mention.take(rows))).distinct()

    def nodes(self, view: View) -> Ints:
        """All the mentions that pass, as a name takes them."""
        mentions = self.mentions(view)
        nodes: Ints = mentions.accepted[mentions.of_types(self.types)]
        dropped = None if view.complete else view.graph.dropped
        return nodes if dropped is None else nodes[~dropped.take(nodes % mentions.size)]


class Begin(_AmongMentions):
    """The start of a path, where a word also stands for the mentions that it heads."""

    def __init__(self, entities: ir.Entities, types: frozenset[str], typed: bool) -> None:
        super().__init__(entities, types)
        self.typed = typed

    def walk(self, view: View, walks: Walks) -> Walks:
        mentions = self.mentions(view)
        words, others = (walks.node < mentions.size).nonzero()[0], (walks.node >= mentions.size).nonzero()[0]
        row, mention = mentions.headed_by(walks.node.take(words))
        own = _moved(walks, others, mentions.accepted.take(mentions.mention(walks.node.take(others))))
        return stack([walks.take(words), own, _moved(walks, words.take(row), mentions.arrived.take(mention))])

    def _reverse(self) -> Operator:
        return End(self.entities, self.types, self.typed)


class End(Begin):
    """The end of a path: at a mention if its name is `typed`, and else at a word."""

    def walk(self, view: View, walks: Walks) -> Walks:
        mentions = self.mentions(view)
        if self.typed:
            rows = (walks.node >= mentions.size).nonzero()[0]
            nodes = mentions.accepted.take(mentions.mention(walks.node.take(rows)))
        else:
            rows = ((walks.node < mentions.size) | mentions.is_accepted(walks.node)).nonzero()[0]
            nodes = walks.node.take(rows) % mentions.size
        return _moved(walks, rows, nodes).distinct()

    def _reverse(self) -> Operator:
        return Begin(self.entities, self.types, self.typed)


class OuterEdge(_AmongMentions):
    """One edge, from a word or an accepted mention, to a word and the mentions of some types around it."""

    shortest, longest = 1, 1

    def __init__(self, edge: Operator, entities: ir.Entities, types: frozenset[str]) -> None:
        super().__init__(entities, types)
        self.edge, self.directions, self.evaluates = edge, edge.directions, edge.evaluates

    def possible(self, view: View) -> bool:
        return self.edge.possible(view)

    def cost(self, view: View) -> float:
        return self.edge.cost(view)

    def drift(self, view: View) -> frozenset[bool]:
        return frozenset([True, False])

    def _reverse(self) -> Operator:
        return OuterEdge(self.edge.reverse, self.entities, self.types)

    def walk(self, view: View, walks: Walks) -> Walks:
        if view.within == 0:
            return walks.none()
        mentions = self.mentions(view)
        own, plain = mentions.mention(walks.node), (walks.node < mentions.size).nonzero()[0]
        leaving = mentions.is_accepted(walks.node).nonzero()[0]
        row, word = mentions.words.follow(own.take(leaving))
        row, word = np.append(plain, leaving.take(row)), np.append(walks.node.take(plain), word)
        crossed = self.edge.walk(view, Walks.at(word))
        crossed = crossed.take(
            (~mentions.contains(own.take(row.take(crossed.row)), crossed.node)).nonzero()[0]
        )
        step, around = mentions.around.follow(crossed.node, view.reserve)
        enters = mentions.of_types(self.types).take(around)
        enters &= ~mentions.contains(around, word.take(crossed.row.take(step)))
        if view.graph.dropped is not None and not view.complete:
            enters &= ~view.graph.dropped.take(mentions.head.take(around))
        row = row.take(np.append(crossed.row, crossed.row.take(step[enters])))
        walks = _moved(walks, row, np.append(crossed.node, mentions.arrived.take(around[enters])))
        if not walks.trail:
            return walks.distinct()
        unseen = np.all([column != walks.node for column in walks.trail], axis=0)
        return walks._replace(trail=(*walks.trail, walks.node)).take(unseen.nonzero()[0])
