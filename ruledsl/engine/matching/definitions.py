"""Evaluating definitions: each once for a graph, when it is first needed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ruledsl.arrays import NO_INTS, Bools, Ints, sorted_set
from ruledsl.compiler import ir
from ruledsl.corpus.columns import Vocabulary
from ruledsl.engine.matching.edges import Edges, Labels
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matches import Matches
from ruledsl.engine.matching.walks import View
from ruledsl.lazy import lazy
from ruledsl.syntax.attributes import ATTRIBUTES

# Definitions are evaluated inside each other only to this depth, to spare Python's stack.
NESTED = 20


class _AllEdges(Edges):
    """The edges of one definition. A step takes them all, so no label needs to be looked at."""

    def count(self, labels: Labels) -> int:
        return len(self.head)

    def mask(self, labels: Labels) -> Bools:
        return np.ones(len(self.labels), bool)

    def select(self, labels: Labels) -> Ints:
        return self._all

    @lazy
    def _all(self) -> Ints:
        return np.arange(len(self.head))


@dataclass(eq=False)
class Relation:
    """The pairs of nodes that a definition holds of, as sorted keys. A one-place definition pairs a node
    with itself."""

    # Not the graph itself, which holds its relations: a cycle would keep both in memory for too long.
    size: int
    labels: Vocabulary
    heads: Ints | None  # of the parse, unless edits have changed its nodes
    definition: ir.Definition
    pairs: Ints

    @classmethod
    def of(cls, graph: Graph, definition: ir.Definition, pairs: Ints) -> Relation:
        heads = None if graph.hides_tokens else graph.heads
        return cls(graph.size, graph.added.labels, heads, definition, pairs)

    @lazy
    def edges(self) -> Edges:
        """The pairs of two different nodes."""
        size, labels = self.size, self.labels
        if not len(self.pairs):
            return _AllEdges(NO_INTS, NO_INTS, NO_INTS, labels, size, True)
        head, dependent = np.divmod(self.pairs, size)
        if self.definition.nullable:
            apart = (head != dependent).nonzero()[0]
            head, dependent = head.take(apart), dependent.take(apart)
        # The graph knows the key as a label only if a `path` has to tell its edges apart.
        label = np.zeros(len(head), np.int32)
        if code := labels.codes.get(self.definition.key):
            label += code
        # Many definitions pick edges of the parse, and walks in a tree need no record of their nodes.
        tree = self.heads is not None and bool((self.heads.take(dependent) == head).all())
        return _AllEdges(head, dependent, label, labels, size, tree)

    @lazy
    def nodes(self) -> Ints:
        """The nodes that are paired with themselves."""
        if not len(self.pairs):
            return NO_INTS
        node, rest = np.divmod(self.pairs, self.size + 1)
        return node.compress(rest == 0)

    @lazy
    def mask(self) -> Bools:
        mask = np.zeros(self.size, bool)
        mask[self.nodes] = True
        return mask


class _Plan(NamedTuple):
    """One clause. It is `linear` if a match uses at most one pair of the recursion that it is part of.

    `needs` has the values of an attribute, or with None the labels, of which a match needs one. In a single
    sentence most clauses lack one, and looking them up is much quicker than starting a matcher.
    """

    needs: list[tuple[str | None, frozenset[str]]]
    match: Callable[[Graph, bool], Matches]
    first: str
    last: str
    recursive: bool
    linear: bool


class _TooDeep(Exception):
    """A definition that is to be evaluated before those that were waiting for it start again."""


def relation(predicate: ir.Predicate, view: View) -> Relation:
    """What a definition holds of, in the view of the graph that its caller has."""
    graph, complete = view.graph, view.complete and view.graph.hides_tokens
    known: Relation | None = graph.relations.get((predicate.definition, complete))
    if known is not None:
        return known
    if len(graph.evaluating) >= NESTED:
        raise _TooDeep(predicate, complete)
    waiting = [(predicate, complete)]
    while waiting:
        try:
            _evaluate(*waiting[-1], graph)
            waiting.pop()
        except _TooDeep as deep:
            if graph.evaluating:
                raise
            waiting.append(deep.args)
    found: Relation = graph.relations[predicate.definition, complete]
    return found


def _evaluate(predicate: ir.Predicate, complete: bool, graph: Graph) -> None:
    definition, table = predicate.definition, predicate.table
    graph.evaluating.append(definition)
    try:
        if definition.component:
            _fixpoint([table.by_key[key] for key in definition.component], table, complete, graph)
        else:
            pairs = _united([_pairs(plan, graph, complete) for plan in _plans(definition, table)])
            graph.relations[definition, complete] = Relation.of(graph, definition, pairs)
    finally:
        graph.evaluating.pop()


def _fixpoint(members: Sequence[ir.Definition], table: ir.Definitions, complete: bool, graph: Graph) -> None:
    """Evaluate definitions that depend on each other."""

    def publish(pairs: Sequence[Ints]) -> None:
        for each, own in zip(members, pairs, strict=True):
            graph.relations[each, complete] = Relation.of(graph, each, own)

    def derive(chosen: Callable[[_Plan], bool]) -> list[list[Ints]]:
        return [
            [_pairs(plan, graph, complete) for plan in _plans(each, table) if chosen(plan)]
            for each in members
        ]

    try:
        publish([NO_INTS] * len(members))
        new = known = list(map(_united, derive(lambda plan: True)))
        # Semi-naive evaluation: a linear clause can only find more from the pairs of the last round.
        while any(map(len, new)):
            publish(new)
            linear = derive(lambda plan: plan.recursive and plan.linear)
            publish(known)
            others = derive(lambda plan: plan.recursive and not plan.linear)
            rounds = [_added(old, _united([*a, *b])) for old, a, b in zip(known, linear, others, strict=True)]
            known, new = [each[0] for each in rounds], [each[1] for each in rounds]
        publish(known)
    except BaseException:
        for each in members:
            graph.relations.pop((each, complete), None)
        raise


def _pairs(plan: _Plan, graph: Graph, complete: bool) -> Ints:
    for attribute, words in plan.needs:
        vocabulary = graph.column(attribute).vocabulary if attribute else graph.added.labels
        if vocabulary.codes.keys().isdisjoint(words):
            return NO_INTS
    matches = plan.match(graph, complete)
    return matches[plan.first] * graph.size + matches[plan.last] if len(matches) else NO_INTS


def _united(parts: Sequence[Ints]) -> Ints:
    parts = [part for part in parts if len(part)]
    if not parts:
        return NO_INTS
    return sorted_set(np.concatenate(parts) if len(parts) > 1 else parts[0])


def _added(known: Ints, found: Ints) -> tuple[Ints, Ints]:
    """All the pairs, and the new ones."""
    if not len(known):
        return found, found
    places = known.searchsorted(found)
    new = known.take(places, mode="clip") != found
    return np.insert(known, places[new], found[new]), found[new]


def _plans(definition: ir.Definition, table: ir.Definitions) -> list[_Plan]:
    if definition.key not in table.plans:
        # A matcher evaluates definitions, and a definition is evaluated by matchers.
        from ruledsl.engine.matching.matcher import Matcher

        plans = []
        for clause in definition.clauses:
            uses = _uses(clause, definition.component) if definition.component else 0
            first, last = clause.parameters[0].text, clause.parameters[-1].text
            matcher = Matcher(clause.premise, clause.name.text)
            plans.append(_Plan([*_needs(clause.premise)], matcher, first, last, uses > 0, uses == 1))
        table.plans[definition.key] = plans
    found: list[_Plan] = table.plans[definition.key]
    return found


def _needs(premise: ir.Conjunction) -> Iterator[tuple[str | None, frozenset[str]]]:
    for each in ir.requirements(premise):
        match each:
            case ir.Edge(values=ir.Values(words, ())):
                yield None, words
            case ir.ValueTest(attribute=name, negated=False, choice=ir.Choice(ir.Values(words, ()))):
                if name.text in ATTRIBUTES:  # A feature's value may be one of several in a string.
                    yield name.text, words


def _uses(part: ir.Part, keys: tuple[str, ...]) -> int:
    """How many pairs of these definitions one match can need: 0, 1, or any greater number for more."""
    if any(predicate.key in keys for predicate in ir.called(part)):
        return 1
    counts = [_uses(child, keys) for child in ir.children(part)]
    if isinstance(part, ir.Alternation):
        return max(counts)
    return sum(counts) * (2 if isinstance(part, ir.Repeat) and part.most != 1 else 1)
