"""A conjunction's atoms indexed by node, and the homomorphisms from one conjunction to another."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import count
from math import inf
from typing import NamedTuple, assert_never

from ruledsl.compiler import ir
from ruledsl.compiler.lints.paths import bounds, contains, edge_of, entailed, reverse, split

# A name, or a number for a node that has none. All of a `path`'s nodes count as named, since they differ.
Key = str | int


class StepArc(NamedTuple):
    source: Key
    target: Key
    step: ir.Path


class QueryGraph:
    """The nodes and steps that a premise, a `maybe` or an `unless` requires."""

    def __init__(self, premise: ir.Conjunction, numbers: Iterator[int] | None = None) -> None:
        self.premise, self.path = premise, premise.simple_path
        # Shared with the clauses inside, so that no two unnamed nodes have one key.
        self._numbers = numbers or count()
        self.tests: dict[Key, list[ir.Test]] = {name: [] for name in premise.required}
        self.arcs: list[StepArc] = []
        # For each node, the steps that come down to it by one edge or more, each with its upper end first.
        self.heads: dict[Key, list[StepArc]] = {}
        # The pairs of names that can be one node, because the path between them may take no edge,
        # or because a condition says so.
        self.ties: list[tuple[Key, Key]] = [*premise.sharing]
        self.maybes: list[QueryGraph] = []
        self.unlesses: list[QueryGraph] = []
        self.orders = premise.of_kind(ir.Order)
        for atom in premise.atoms:
            match atom:
                case ir.RegularPath():
                    source, target = (end.text if end else None for end in (atom.source, atom.target))
                    self._add(source, atom.path, target)
                    if source and target and ir.is_nullable(atom.path):
                        self.ties.append((source, target))
                case ir.NodeTest():
                    self.tests[atom.variable.text].append(atom.test)
                case ir.Optional():
                    self.maybes.append(QueryGraph(atom.body, self._numbers))
                case ir.Not():
                    self.unlesses.append(QueryGraph(atom.body, self._numbers))
                case ir.SimplePath():
                    for step in atom.steps if atom.form != "only" else ():
                        self._add(str(len(self.arcs)), step, None)
                case ir.Distinct() | ir.Order() | ir.Distance() | ir.Comparison() | ir.Identity():
                    pass
                case _:
                    assert_never(atom)
        self.names = [key for key in self.tests if isinstance(key, str)]

    def _add(self, source: Key | None, path: ir.Path, target: Key | None) -> None:
        steps, tests = split(path)
        here = next(self._numbers) if source is None else source
        self.tests.setdefault(here, []).extend(tests[0])
        for number, step in enumerate(steps, 1):
            fresh = str(len(self.tests)) if self.path else next(self._numbers)
            there = target if target is not None and number == len(steps) else fresh
            taken = bounds(step)[0] > 0
            last = split(step.body)[1][-1] if taken and isinstance(step, ir.Repeat) else []
            self.tests.setdefault(there, []).extend(last + tests[number])
            self.arcs.append(arc := StepArc(here, there, step))
            if taken and (edge := edge_of(step)) and edge.direction:
                down = arc if edge.direction == ">" else StepArc(there, here, step)
                self.heads.setdefault(down.target, []).append(down)
            here = there

    @property
    def steps(self) -> list[ir.Path]:
        """Those of `path only` come in any order, so they are no arcs."""
        if self.path and self.path.form == "only":
            return [split(step)[0][0] for step in self.path.steps]
        return [arc.step for arc in self.arcs]

    @property
    def needs(self) -> list[ir.Path]:
        """The steps, and then the paths of the `has` tests that must hold."""
        tests = (test for tests in self.tests.values() for test in tests)
        return self.steps + [test.path for test in tests if isinstance(test, ir.Has) and not test.negated]

    @property
    def longest(self) -> float:
        """The most edges that a match may have."""
        return (self.path and self.path.within) or inf

    @cached_property
    def around(self) -> dict[Key, list[StepArc]]:
        """The steps at each node, as written and reversed."""
        around: dict[Key, list[StepArc]] = {key: [] for key in self.tests}
        for arc in self.arcs:
            ways = arc, StepArc(arc.target, arc.source, reverse(arc.step))
            around[arc.source] += ways
            around[arc.target] += ways
        return around

    def arcs_from(self, start: set[Key]) -> list[StepArc]:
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


class Homomorphisms:
    """Finds where one graph lies in another. The problem is NP-complete, so it gives up after some tries."""

    def __init__(self, general: QueryGraph) -> None:
        self.general = general
        self.tries = 300 + 20 * len(general.arcs)

    def into(self, special: QueryGraph, fixed: dict[Key, Key]) -> Iterator[dict[Key, Key]]:
        """Each way to extend `fixed` so that every test and step of `general` follows from `special`."""
        self.tries -= 5
        if not fixed and self.general.tests:
            first = next(iter(self.general.tests))
            for key in special.tests:
                if self.tries > 0:
                    yield from self.into(special, {first: key})
        elif all(entailed(self.general.tests[key], special.tests[image]) for key, image in fixed.items()):
            arcs = self.general.arcs_from(set(fixed))
            if len(arcs) == len(self.general.arcs):
                yield from self._extend(special, fixed, arcs, 0)

    def _extend(
        self, special: QueryGraph, place: dict[Key, Key], arcs: list[StepArc], done: int
    ) -> Iterator[dict[Key, Key]]:
        if done == len(arcs):
            # A name may stand alone in a chain of its own.
            if len(place) == len(self.general.tests):
                yield place
            return
        source, target, step = arcs[done]
        known = place[source] if source in place else place[target]
        stay = [] if bounds(step)[0] else [StepArc(known, known, step)]
        for start, end, other in special.around[known] + stay:
            self.tries -= 1
            if self.tries <= 0:
                return
            wider = {source: start, target: end} | place
            if (
                (wider[source], wider[target]) == (start, end)
                and (other is step or contains(step, other))
                and entailed(self.general.tests[source], special.tests[start])
                and entailed(self.general.tests[target], special.tests[end])
            ):
                yield from self._extend(special, wider, arcs, done + 1)
