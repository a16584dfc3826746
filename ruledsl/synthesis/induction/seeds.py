"""What one labelled triple says about the rule that would extract it."""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

from ruledsl.synthesis.induction.sentences import Hop, Sentences, Word
from ruledsl.synthesis.induction.shapes import Fit

_ARTICLES = ("a", "an", "the")


class Step(NamedTuple):
    """An edge from an earlier node. Step i reaches node i + 1, and node 0 is the subject's."""

    source: int
    down: bool
    labels: tuple[str, ...]


class Skeleton(NamedTuple):
    """The first `length` steps lead from subject to object. The others branch off to further words."""

    priority: int
    steps: tuple[Step, ...]
    length: int

    def cut(self, node: int) -> int | None:
        """The node that an argument's phrase must leave out, where the path goes on below the argument."""
        if node == 0 and self.steps[0].down:
            return 1
        return node - 1 if node == self.length and not self.steps[node - 1].down else None


class Item(NamedTuple):
    """A part of a slot: a node of the skeleton, or else (-1) a literal."""

    node: int
    lemma: bool = False
    text: str = ""


Slot = dict[Item, Fit]


class Seed(NamedTuple):
    skeleton: Skeleton
    nodes: list[int]  # in the graph; at either end, the one that has the slot's words
    slots: tuple[Slot | None, Slot | None, Slot | None]  # None where no rule on this skeleton gives the words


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


def seed_of(text: Sentences, priority: int, placings: list[list[list[Word]]], reach: Reach) -> Seed | None:
    """The seed on the shortest path between places of the subject and of the object."""
    subjects, relations, objects = placings
    found = [
        (route[1], subject, object_)
        for subject, object_ in product(subjects, objects)
        if subject and object_ and min(word.token for word in subject + object_) >= 0
        if (route := text.route([text.top(subject)], text.top(object_), reach.edges)) and route[1]
    ]
    if not found:
        return None
    hops, subject, object_ = min(found, key=lambda each: len(each[0]))
    nodes = [text.top(subject), *(hop.node for hop in hops)]
    # A conjunct plays the part of the first one, so "A and B cause C" is a case of "A causes C".
    while len(hops) > 1 and hops[0][:2] == (False, "conj"):
        del hops[0], nodes[1]
    while len(hops) > 1 and hops[-1][:2] == (True, "conj"):
        del hops[-1], nodes[-2]
    relation = min(relations, key=lambda words: sum(_distance(word.token, nodes, text) for word in words))
    builder = _Builder(text, priority, nodes, hops, reach)
    slots = builder.slot(subject, 0), builder.slot(relation, 1), builder.slot(object_, 2)
    return Seed(builder.skeleton, builder.nodes, slots)


def _distance(token: int, nodes: list[int], text: Sentences) -> int:
    return min(abs(text.node[token] - node) for node in nodes) if token >= 0 else 0


class _Builder:
    def __init__(
        self, text: Sentences, priority: int, nodes: list[int], hops: list[Hop], reach: Reach
    ) -> None:
        self.text, self.nodes, self.reach = text, nodes, reach
        steps = tuple(Step(i, hop.down, (hop.label,)) for i, hop in enumerate(hops))
        self.skeleton = Skeleton(priority, steps, len(steps))

    def slot(self, words: list[Word], slot: int) -> Slot | None:
        """The items that give these words. Those that lie off the path are added to the skeleton."""
        text, before = self.text, (self.skeleton, self.nodes)
        tokens = {word.token for word in words if word.token >= 0}
        spare = set() if self.reach.articles else {min(tokens, default=0) - 1}
        spare = {token for token in spare if text.form[token] in _ARTICLES}
        lemmas = {text.node[word.token] for word in words if word.lemma}
        fits: dict[int, Fit] = {}
        owner: dict[int, int] = {}
        for token in sorted(tokens, key=lambda token: (text.depth[token], token)):
            if token in owner or (text.mark[token] and not self.reach.articles and token == max(tokens)):
                continue
            node = text.node[token]
            whole = all(t in tokens or t in spare or text.mark[t] for t in text.members[node])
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
                items[Item(-1, text=run + word.text)] = Fit()
        return items

    def _attach(self, node: int, most: int) -> bool:
        route = self.text.route(self.nodes, node, most)
        if route is None:
            return False
        source = self.nodes.index(route[0])
        for hop in route[1]:
            step = Step(source, hop.down, (hop.label,))
            self.skeleton = self.skeleton._replace(steps=(*self.skeleton.steps, step))
            source, self.nodes = len(self.nodes), [*self.nodes, hop.node]
        return True

    def _fit(self, node: int, tokens: set[int], spare: set[int], phrase: bool) -> tuple[Fit, list[int]]:
        """What a phrase at this node must and must not take, and the tokens that it then has."""
        text, cut = self.text, self.skeleton.cut(self.nodes.index(node))
        inside: dict[str, list[int]] = {}
        outside = set()
        for child in text.children[node]:
            below = text.subtree(child, -1 if cut is None else self.nodes[cut])
            solid = [token for token in below if not text.mark[token] and token not in spare]
            if not solid and tokens.isdisjoint(below):
                continue
            if phrase and tokens.issuperset(solid) and text.node[child] not in self.nodes:
                inside.setdefault(text.dep[child], []).extend(below)
            else:
                outside.add(text.dep[child])
        kinds = frozenset(inside.keys() - outside)
        return Fit(kinds, frozenset(outside)), [token for kind in kinds for token in inside[kind]]
