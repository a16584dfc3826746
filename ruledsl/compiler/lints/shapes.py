"""A premise as a small graph, and the ways to lay one such graph over another."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from math import inf
from typing import NamedTuple

from ruledsl.compiler.lints.moves import Move, Normaliser, Test, follow
from ruledsl.syntax import ast
from ruledsl.syntax.source import Span

# A name, or a number for a node that has none. All of a path's nodes count as named, since they differ.
Key = str | int


class Arc(NamedTuple):
    source: Key
    target: Key
    move: Move
    span: Span


class Shape:
    """The nodes and steps that a path, a pattern or one of its clauses requires."""

    def __init__(self, premise: ast.Premise, normal: Normaliser) -> None:
        self.premise = premise
        self.tests: dict[Key, dict[Test, Span]] = {}
        self.arcs: list[Arc] = []
        # For each node, the steps that come down to it by one edge or more, each turned to start above.
        self.heads: dict[Key, list[Arc]] = {}
        # The pairs of names that can be one node, because all steps between them can be left out.
        self.ties: list[tuple[Key, Key]] = []
        self.maybes: list[Shape] = []
        self.unlesses: list[Shape] = []
        self.orders: tuple[ast.Order, ...] = ()
        if isinstance(premise, ast.Pattern):
            for chain in premise.chains:
                self._chain(chain, normal)
            self.maybes = [Shape(clause, normal) for clause in premise.maybes]
            self.unlesses = [Shape(clause, normal) for clause in premise.unlesses]
            self.orders = premise.orders
        elif premise.form != "only":
            self.tests["0"] = {}
            for number, step in enumerate(premise.steps):
                self._step(str(number), step, str(number + 1), normal)
        self.names = [key for key in self.tests if isinstance(key, str)]

    def _chain(self, chain: ast.Chain, normal: Normaliser) -> None:
        items = chain.items
        here = _key(items[0])
        tied: Key | None = None
        for at, item in enumerate(items):
            if isinstance(item, ast.Step):
                there = _key(items[at + 1])
                if self._step(here, item, there, normal).shortest:
                    tied = None
                here = there
                continue
            tests = self.tests.setdefault(here, {})
            for test in item.tests:
                tests[normal.test(test)] = test.span
            if item.name:
                if tied is not None:
                    self.ties.append((tied, here))
                tied = here

    def _step(self, source: Key, step: ast.Step, target: Key, normal: Normaliser) -> Move:
        move = normal.move(step)
        tests = self.tests.setdefault(target, {})
        if step.tests and step.least:
            tests.update((normal.test(test), test.span) for test in step.tests)
            if move.once:
                move = move._replace(tests=frozenset())
        self.arcs.append(arc := Arc(source, target, move, step.span))
        if move.least and move.direction:
            down = arc if move.direction == ">" else Arc(target, source, move, step.span)
            self.heads.setdefault(down.target, []).append(down)
        return move

    @cached_property
    def around(self) -> dict[Key, list[tuple[Key, Key, Move]]]:
        """The steps at each node, as written and reversed."""
        around: dict[Key, list[tuple[Key, Key, Move]]] = {key: [] for key in self.tests}
        for source, target, move, _ in self.arcs:
            back = move.reverse()
            ways = [(source, target, move), (target, source, back)] if back else [(source, target, move)]
            around[source] += ways
            around[target] += ways
        return around

    def may_hold(self, other: Shape) -> bool:
        """A quick test that saves most searches: each label choice that `other` needs has its like here."""
        ours = [arc.move.labels for arc in self.arcs if arc.move.labels]
        needed = [arc.move.labels for arc in other.arcs if arc.move.labels and arc.move.least]
        return all(any(labels.within(wanted) for labels in ours) for wanted in needed)

    def walk(self, start: set[Key]) -> list[Arc]:
        """The arcs in an order in which each touches `start` or an earlier one."""
        reached, ordered, left = set(start), [], self.arcs
        while left:
            waiting = []
            for arc in left:
                if arc.source in reached or arc.target in reached:
                    reached.update(arc[:2])
                    ordered.append(arc)
                else:
                    waiting.append(arc)
            if len(waiting) == len(left):
                break
            left = waiting[::-1]
        return ordered


def _key(item: ast.Node | ast.Step) -> Key:
    return item.name.text if isinstance(item, ast.Node) and item.name else id(item)


def path_limit(premise: ast.Premise) -> float:
    """The most edges that a match may have."""
    if isinstance(premise, ast.Pattern):
        return inf
    return premise.within or (inf if premise.form == "sequence" else ast.DEFAULT_WITHIN)


class Search:
    """Finds where one shape lies in another. The problem is NP-complete, so it gives up after some tries."""

    def __init__(self, general: Shape) -> None:
        self.general = general
        self.tries = 300 + 20 * len(general.arcs)

    def places(self, special: Shape, fixed: dict[Key, Key]) -> Iterator[dict[Key, Key]]:
        """Each way to extend `fixed` so that every test and step of `general` follows from `special`."""
        self.tries -= 5
        if not fixed and self.general.tests:
            first = next(iter(self.general.tests))
            for key in special.tests:
                if self.tries > 0:
                    yield from self.places(special, {first: key})
        elif all(follow(self.general.tests[key], special.tests[image]) for key, image in fixed.items()):
            arcs = self.general.walk(set(fixed))
            if len(arcs) == len(self.general.arcs):
                yield from self._extend(special, fixed, arcs, 0)

    def _extend(
        self, special: Shape, place: dict[Key, Key], arcs: list[Arc], done: int
    ) -> Iterator[dict[Key, Key]]:
        if done == len(arcs):
            # A name may stand alone in a chain of its own.
            if len(place) == len(self.general.tests):
                yield place
            return
        source, target, move, _ = arcs[done]
        known = place[source] if source in place else place[target]
        stay = [] if move.least else [(known, known, move)]
        for start, end, other in special.around[known] + stay:
            self.tries -= 1
            if self.tries <= 0:
                return
            wider = {source: start, target: end} | place
            if (
                (wider[source], wider[target]) == (start, end)
                and other.within(move)
                and follow(self.general.tests[source], special.tests[start])
                and follow(self.general.tests[target], special.tests[end])
            ):
                yield from self._extend(special, wider, arcs, done + 1)
