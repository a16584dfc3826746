"""What one labelled triple says about the rule that would extract it."""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

from ruledsl.syntax import ast
from ruledsl.synthesis import trees
from ruledsl.synthesis.induction.sentences import Hop, Sentences, SlotWord
from ruledsl.synthesis.induction.shapes import Dependents

_ARTICLES = ("a", "an", "the")
_FROM_CONJUNCT, _TO_CONJUNCT = (trees.step(way, trees.words(["conj"])).move for way in ("<", ">"))


class Skeleton(NamedTuple):
    """A tree of edges. Edge i leads from node `sources[i]` to node i + 1, and node 0 is the subject's.

    The first `length` edges lead from subject to object. The others branch off to further words.
    """

    priority: int
    edges: tuple[ast.Edge, ...]
    sources: tuple[int, ...]
    length: int

    def cut(self, node: int) -> int | None:
        """The node that an argument's phrase must leave out, where the path goes on below the argument."""
        if node == 0 and self.edges[0].direction == ">":
            return 1
        return node - 1 if node == self.length and self.edges[node - 1].direction == "<" else None


class Item(NamedTuple):
    """A part of a slot: a node of the skeleton, or else (-1) a literal."""

    node: int
    lemma: bool = False
    text: str = ""


Slot = dict[Item, Dependents]


class Seed(NamedTuple):
    """Where one labelled triple lies in the graph, and which nodes fill its slots."""

    skeleton: Skeleton
    nodes: list[int]  # in the graph; at either end, the one that has the slot's words
    slots: tuple[Slot | None, Slot | None, Slot | None]  # None where no rule on this skeleton gives the words

    def shortened(self, front: int, back: int) -> Seed | None:
        """Without the path's first `front` and last `back` edges. None if a branch starts among them."""
        if front == back == 0:
            return self
        priority, edges, sources, length = self.skeleton
        kept = [0, *range(front + 1, length - back), *range(length, len(self.nodes))]
        place = {node: i for i, node in enumerate(kept)} | {-1: -1}
        if any(source not in place for source in sources[length:]):
            return None
        subject, relation, object_ = (
            {item._replace(node=place[item.node]): fit for item, fit in slot.items()}
            if slot is not None and all(item.node in place for item in slot)
            else None
            for slot in self.slots
        )
        path = edges[front : length - back]
        sources = (*range(len(path)), *(place[source] for source in sources[length:]))
        short = Skeleton(priority, path + edges[length:], sources, len(path))
        return Seed(short, [self.nodes[node] for node in kept], (subject, relation, object_))


class Case(NamedTuple):
    """A seed with the label that it came from."""

    seed: Seed
    sentence: int
    relation: str
    label: int  # its row among the labelled triples


class Reach(NamedTuple):
    """How far a seed may go to reproduce its triple."""

    edges: int  # between subject and object
    branches: tuple[int, int, int]  # for each slot, the edges to a word that is off the path
    articles: bool  # whether a leading article matters
    phrases: bool = True  # whether whole subtrees go unnamed


def seed_of(text: Sentences, priority: int, places: list[list[list[SlotWord]]], reach: Reach) -> Seed | None:
    """The seed on the shortest path between places of the subject and of the object."""
    subjects, relations, objects = places
    found = [
        (route[1], subject, object_)
        for subject, object_ in product(subjects, objects)
        if subject and object_ and min(word.token for word in subject + object_) >= 0
        if (route := text.route([text.top(subject)], text.top(object_), reach.edges)) and route[1]
    ]
    if not found:
        return None
    hops, subject, object_ = min(found, key=lambda each: len(each[0]))
    nodes = [text.top(subject), *(node for _, node in hops)]
    # A conjunct plays the part of the first one, so "A and B cause C" is a case of "A causes C".
    while len(hops) > 1 and hops[0][0] == _FROM_CONJUNCT:
        del hops[0], nodes[1]
    while len(hops) > 1 and hops[-1][0] == _TO_CONJUNCT:
        del hops[-1], nodes[-2]
    relation = min(relations, key=lambda words: sum(_distance(word.token, nodes, text) for word in words))
    builder = _SeedBuilder(text, priority, nodes, hops, reach)
    slots = builder.slot(subject, 0), builder.slot(relation, 1), builder.slot(object_, 2)
    return Seed(builder.skeleton, builder.nodes, slots)


def _distance(token: int, nodes: list[int], text: Sentences) -> int:
    return min(abs(text.node[token] - node) for node in nodes) if token >= 0 else 0


class _SeedBuilder:
    def __init__(
        self, text: Sentences, priority: int, nodes: list[int], hops: list[Hop], reach: Reach
    ) -> None:
        self.text, self.nodes, self.reach = text, nodes, reach
        self.skeleton = Skeleton(
            priority, tuple(edge for edge, _ in hops), tuple(range(len(hops))), len(hops)
        )

    def slot(self, words: list[SlotWord], slot: int) -> Slot | None:
        """The items that give these words. Those that lie off the path are added to the skeleton."""
        text, before = self.text, (self.skeleton, self.nodes)
        tokens = {word.token for word in words if word.token >= 0}
        spare = set() if self.reach.articles else {min(tokens, default=0) - 1}
        spare = {token for token in spare if text.form[token] in _ARTICLES}
        lemmas = {text.node[word.token] for word in words if word.lemma}
        fits: dict[int, Dependents] = {}
        owner: dict[int, int] = {}
        for token in sorted(tokens, key=lambda token: (text.depth[token], token)):
            if token in owner or (
                text.punctuation[token] and not self.reach.articles and token == max(tokens)
            ):
                continue
            node = text.node[token]
            whole = all(t in tokens or t in spare or text.punctuation[t] for t in text.members[node])
            if not whole or not self._attach(node, self.reach.branches[slot]):
                self.skeleton, self.nodes = before
                return None
            fits[node], taken = self._fit(node, tokens, spare, node not in lemmas and self.reach.phrases)
            owner.update(dict.fromkeys([*text.members[node], *taken], node))
        items: Slot = {}
        for word in words:
            if word.token in owner:
                node = owner[word.token]
                items[Item(self.nodes.index(node), node in lemmas)] = fits[node]
            elif word.token < 0:
                run = items.popitem()[0].text + " " if items and next(reversed(items)).node < 0 else ""
                items[Item(-1, text=run + word.text)] = Dependents()
        return items

    def _attach(self, node: int, most: int) -> bool:
        route = self.text.route(self.nodes, node, most)
        if route is None:
            return False
        source = self.nodes.index(route[0])
        for edge, reached in route[1]:
            priority, edges, sources, length = self.skeleton
            self.skeleton = Skeleton(priority, (*edges, edge), (*sources, source), length)
            source, self.nodes = len(self.nodes), [*self.nodes, reached]
        return True

    def _fit(
        self, node: int, tokens: set[int], spare: set[int], phrase: bool
    ) -> tuple[Dependents, list[int]]:
        """What a phrase at this node must and must not take, and the tokens that it then has."""
        text, cut = self.text, self.skeleton.cut(self.nodes.index(node))
        inside: dict[str, list[int]] = {}
        outside = set()
        for child in text.children[node]:
            below = text.subtree(child, -1 if cut is None else self.nodes[cut])
            solid = [token for token in below if not text.punctuation[token] and token not in spare]
            if not solid and tokens.isdisjoint(below):
                continue
            if phrase and tokens.issuperset(solid) and text.node[child] not in self.nodes:
                inside.setdefault(text.dep[child], []).extend(below)
            else:
                outside.add(text.dep[child])
        kinds = frozenset(inside.keys() - outside)
        return Dependents(kinds, frozenset(outside)), [token for kind in kinds for token in inside[kind]]
