"""What stood where a step or a test failed, in words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ruledsl.authoring.history import Arc, History, arcs
from ruledsl.authoring.prefixes import move_of
from ruledsl.engine.matching.moves import cross
from ruledsl.engine.matching.node_tests import NodeTest
from ruledsl.engine.matching.walks import View, Walks
from ruledsl.errors import abridged
from ruledsl.syntax import ast
from ruledsl.syntax.builder import written
from ruledsl.syntax.spelling import nearest

SHOWN = 4


def listed(items: Iterable[str], most: int = SHOWN, joint: str = ", ") -> str:
    """
    >>> listed("abcab"), listed("abcdef", 2)
    ('a, b, c', 'a, b, and 4 more')
    """
    distinct = list(dict.fromkeys(items))
    return joint.join(distinct if len(distinct) <= most + 1 else abridged(distinct, most))


def cases(reasons: Iterable[str]) -> str:
    """What happened to each of several candidates."""
    return listed(reasons, 2, "; ")


def as_typed(part: ast.Syntax) -> str:
    """A part of a rule on one line."""
    return " ".join(part.span.text.split())


def by_rules(names: Sequence[str]) -> str:
    return f"rule{'s' * (len(names) > 1)} {listed(names)}"


def _leading(item: ast.Step, backward: bool) -> Iterator[ast.Edge]:
    """The edges with which a step can begin."""
    if isinstance(item.move, ast.Edge):
        yield item.move
        return
    for branch in item.move.branches:
        for step in reversed(branch) if backward else branch:
            if isinstance(step, ast.Step):
                yield from _leading(step, backward)
                if step.least:
                    break


class Obstacles:
    """Looks around in the graph that one rule saw. Each method gives a reason and some notes."""

    def __init__(self, history: History, rule: ast.Rule, view: View) -> None:
        self.history, self.view = history, view
        self.picture = history.seen_by(rule)
        self.name = self.picture.name
        self.live = set(view.graph.live(np.arange(view.graph.size)).tolist())

    def at_step(self, step: ast.Step, walks: Walks, backward: bool) -> tuple[ast.Syntax, str, list[str]]:
        """The part of a step that stops all of `walks`, and why."""
        nodes = sorted(set(walks.node.tolist()))
        once = replace(step, tests=(), least=1, most=1)
        reached = move_of(once, backward).walk(self.view, walks)
        # Read backward, a step's tests come before its edge.
        if failed := self.at_tests(step.tests, nodes if backward else reached.node.tolist()):
            return failed
        if reached.size and step.least > 1:
            return step, f"it cannot be taken {step.least} times in a row", []
        if reached.size:
            return step, "the nodes that pass its tests have no such edge", []
        if walks.trail and move_of(once, backward).walk(self.view, Walks.at(walks.node)).size:
            return step, f"from {listed(map(self.name, nodes))} it only leads back into the path", []
        edges = list(_leading(step, backward))
        notes = [note for edge in edges for note in self._hidden(edge, set(nodes), backward)]
        return step, self._instead(step, edges, nodes, backward), list(dict.fromkeys(notes))[:SHOWN]

    def at_tests(
        self, tests: Sequence[ast.ValueTest], nodes: list[int]
    ) -> tuple[ast.Syntax, str, list[str]] | None:
        """The first test that leaves none of `nodes`, if there is one."""
        nodes = sorted(set(nodes))
        for test in tests if nodes else ():
            holds = NodeTest.of(test).holds(self.view.graph, np.arange(self.view.graph.size))
            if passed := [node for node in nodes if holds[node]]:
                nodes = passed
                continue
            attribute = test.attribute.text
            if len(nodes) > SHOWN and set(nodes) == self.live:
                reason = "no node passes this test"
                places = range(self.view.graph.size)
                tokens = [token for token in places if holds[token]]
            else:
                reason = listed(self._has(attribute, node) for node in nodes)
                tokens = [t for t, node in enumerate(self.picture.node_of) if holds[t] and node in nodes]
            return test, reason, [self._out_of_reach(token) for token in tokens[:SHOWN]]
        return None

    def _has(self, attribute: str, node: int) -> str:
        value = self.picture.value(attribute, node)
        return f"{self.name(node)} has " + (f"{attribute}={written(value)}" if value else f"no {attribute}")

    def _out_of_reach(self, token: int) -> str:
        node = self.picture.node_of[token]
        if self.picture.dropped(token):
            return f"{self.name(token)} would pass, but was {self._dropped(token)}"
        return (
            f"{self.name(token)} would pass, but is inside {self.name(node)}, merged by "
            f"{by_rules(self.history.merged_by(token, node))}; tests read the head, "
            f'"{self.picture.value("form", node)}"'
        )

    def _instead(self, step: ast.Step, edges: list[ast.Edge], nodes: list[int], backward: bool) -> str:
        """The edges that the nodes do have."""
        ways = {down != backward for edge in edges for down in cross(edge).directions}
        by_order = any(word.text == ast.NEXT for word in ast.find(tuple(edges), ast.Word))
        around = arcs(self.view.edges, cross(edges[0]).labels if by_order else None)
        if set(nodes) == self.live:
            wanted = [word.text for word in ast.find(tuple(edges), ast.Word)]
            labels = {arc.label for arc in around}
            close = [found for label in wanted if (found := nearest(label, labels - {*wanted}, 0.7))]
            what = "edge" if isinstance(step.move, ast.Edge) else "route"
            return f"the graph has no such {what}" + (f"; it has {listed(close)}" if close else "")

        def beside(node: int) -> str:
            up = [(f"<{a.label}", a.head) for a in around if a.dependent == node and False in ways]
            down = [a for a in around if a.head == node and True in ways]
            down.sort(key=lambda arc: arc.label == "punct")
            near = up + [(f">{arc.label}", arc.dependent) for arc in down]
            # With many edges, their labels say enough.
            found = [label if len(near) > SHOWN else f"{label} {self.name(end)}" for label, end in near]
            lack = "edges" if len(ways) > 1 else "dependents" if True in ways else "head"
            return f"{self.name(node)} has {'only ' + listed(found, 10) if found else f'no {lack}'}"

        return cases(map(beside, nodes))

    def _hidden(self, edge: ast.Edge, nodes: set[int], backward: bool) -> Iterator[str]:
        """Why an edge of the parse, or a link, that has the right label does not serve."""
        graph, move, node_of = self.view.graph, cross(edge), self.picture.node_of
        ways = {down != backward for down in move.directions}
        links = arcs(graph.added, move.labels)
        for arc in [*arcs(graph.parse, move.labels), *links]:
            head, dependent = node_of[arc.head], node_of[arc.dependent]
            shown = self._arc(arc)
            starts = {head if down else dependent for down in ways}
            if nodes != self.live and nodes.isdisjoint(starts):
                continue
            if head == dependent:
                rules = by_rules(self.history.merged_by(arc.head, arc.dependent))
                yield f"{shown} is inside the node {self.name(head)}, merged by {rules}"
            elif gone := [node for node in (head, dependent) if self.picture.dropped(node)]:
                yield f"{shown} is gone: {self.name(gone[0])} was {self._dropped(gone[0])}"
            elif arc in links and self.view.edges is not graph.visible:
                yield f"{shown} is a link, and a `path` merge follows only the parse's edges"

    def turned(self, step: ast.Step, walks: Walks, backward: bool) -> list[str]:
        """The edges that a step would take if its arrow were the other way round."""
        if not isinstance(step.move, ast.Edge) or not step.move.labels:
            return []
        move, nodes = cross(step.move), set(walks.node.tolist())
        down = (True in move.directions) != backward
        found = [
            arc
            for arc in arcs(self.view.edges, move.labels)
            if (arc.dependent if down else arc.head) in nodes
        ]
        return [f"{self._arc(arc)} points the other way" for arc in found[:SHOWN]]

    def _dropped(self, token: int) -> str:
        return f"dropped by {by_rules(self.history.dropped_by(token))}"

    def _arc(self, arc: Arc) -> str:
        name = self.history.parse.name
        return f"{name(arc.head)} >{arc.label} {name(arc.dependent)}"
