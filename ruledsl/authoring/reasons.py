"""What the graph has where a step or a value test failed, in words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ruledsl.authoring.history import LabelledEdge, RunHistory
from ruledsl.compiler import ir
from ruledsl.engine.matching.node_tests import ValueFilter
from ruledsl.engine.matching.planning import cross
from ruledsl.engine.matching.tracing import TraceEvent
from ruledsl.engine.matching.walks import View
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


def by_rules(names: Sequence[str]) -> str:
    return f"rule{'s' * (len(names) > 1)} {listed(names)}"


def ways(step: ir.Edge | ir.Call, backward: bool) -> set[bool]:
    """The directions in which a step is taken: True for down."""
    return {down != backward for down in cross(step).directions}


def _words(edge: ir.Edge) -> list[str]:
    return [word.text for word in edge.labels.words] if edge.labels else []


class GraphReasons:
    """Describes the graph that the first `stages` stages leave. `names` are those of the definitions."""

    def __init__(self, history: RunHistory, stages: int, names: Mapping[ir.Definition, str]) -> None:
        self.history, self.names = history, names
        self.text = history.after(stages)
        self.name = self.text.name
        self.view = View.of(self.text.graph)
        self.live: list[int] = self.view.nodes().tolist()

    def nodes(self, nodes: Iterable[int]) -> str:
        return listed(map(self.name, nodes))

    def values(self, test: ir.ValueTest, nodes: list[int]) -> tuple[str, list[str]]:
        """What nodes that fail a test have instead, and notes on the hidden tokens that would pass."""
        tokens = ValueFilter(test).tokens(self.view).tolist()
        if len(nodes) > SHOWN and nodes == self.live:
            reason = "no node passes this test"
        else:
            reason = listed(self._value(test.attribute.text, node) for node in nodes)
            tokens = [token for token in tokens if self.text.node_of[token] in nodes]
        return reason, [self._hidden_token(token) for token in tokens[:SHOWN]]

    def _value(self, attribute: str, node: int) -> str:
        value = self.text.value(attribute, node)
        return f"{self.name(node)} has " + (f"{attribute}={written(value)}" if value else f"no {attribute}")

    def _hidden_token(self, token: int) -> str:
        node = self.text.node_of[token]
        if self.text.dropped(token):
            return f"{self.name(token)} would pass, but was {self._dropped(token)}"
        return (
            f"{self.name(token)} would pass, but is inside {self.name(node)}, merged by "
            f"{by_rules(self.history.merged_by(token, node))}; tests read the head, "
            f'"{self.text.value("form", node)}"'
        )

    def edges(self, edges: Sequence[ir.Edge], event: TraceEvent, what: str) -> str:
        """The edges that the stopped nodes have instead of these. `what` is the word for the step."""
        view, nodes, backward = event.view, event.stopped, event.backward
        directions = {down for edge in edges for down in ways(edge, backward)}
        wanted = [word for edge in edges for word in _words(edge)]
        among = view.parse() if all(edge.parse_only for edge in edges) else view.edges
        around = self.history.arcs(among, edges[0].values if ast.NEXT in wanted else None)
        if nodes == self.live:
            labels = {arc.label for arc in around} - {*wanted}
            close = [found for label in wanted if (found := nearest(label, labels, 0.7))]
            return f"the graph has no such {what}" + (f"; it has {listed(close)}" if close else "")

        def beside(node: int) -> str:
            up = [(f"<{a.label}", a.head) for a in around if a.dependent == node and False in directions]
            down = [a for a in around if a.head == node and True in directions]
            down.sort(key=lambda arc: arc.label == "punct")
            near = up + [(f">{arc.label}", arc.dependent) for arc in down]
            # With many edges, their labels say enough.
            found = [label if len(near) > SHOWN else f"{label} {self.name(end)}" for label, end in near]
            lack = "edges" if len(directions) > 1 else "dependents" if True in directions else "head"
            return f"{self.name(node)} has {'only ' + listed(found, 10) if found else f'no {lack}'}"

        return cases(map(beside, nodes))

    def hidden_edges(self, edge: ir.Edge, event: TraceEvent) -> Iterator[str]:
        """Why an edge of the parse, or a link, that has the right label does not serve."""
        graph, node_of, arcs = self.view.graph, self.text.node_of, self.history.arcs
        nodes, backward = event.stopped, event.backward
        links = arcs(graph.added, edge.values)
        foreign = [arc for arc in arcs(graph.added) if arc.label in _words(edge) and arc not in links]
        for arc in [*arcs(graph.parse, edge.values), *links, *foreign]:
            head, dependent = node_of[arc.head], node_of[arc.dependent]
            starts = {head if down else dependent for down in ways(edge, backward)}
            if nodes != self.live and starts.isdisjoint(nodes):
                continue
            shown = self._arc(arc)
            if arc in foreign:
                yield f"{shown} is another file's link, which this name does not mean here"
            elif head == dependent:
                rules = by_rules(self.history.merged_by(arc.head, arc.dependent))
                yield f"{shown} is inside the node {self.name(head)}, merged by {rules}"
            elif gone := [node for node in (head, dependent) if self.text.dropped(node)]:
                yield f"{shown} is gone: {self.name(gone[0])} was {self._dropped(gone[0])}"
            elif arc in links and (edge.parse_only or event.view.edges is not graph.visible):
                follower = f"`{ast.DEP}`" if edge.parse_only else "a `path` merge"
                yield f"{shown} is a link, and {follower} follows only the parse's edges"

    def turned(self, step: ir.Edge | ir.Call, event: TraceEvent) -> list[str]:
        """The edges that a step would take if its arrow were the other way round."""
        operator, nodes, down = cross(step), event.stopped, True in ways(step, event.backward)
        if isinstance(step, ir.Edge) and not step.labels:
            return []
        found = self.history.arcs(operator.edges(self.view), operator.labels)
        if isinstance(step, ir.Call):
            found = [arc._replace(label=self.names[step.predicate.definition]) for arc in found]
        found = [arc for arc in found if (arc.dependent if down else arc.head) in nodes]
        return [f"{self._arc(arc)} points the other way" for arc in found[:SHOWN]]

    def _dropped(self, token: int) -> str:
        return f"dropped by {by_rules(self.history.dropped_by(token))}"

    def _arc(self, arc: LabelledEdge) -> str:
        name = self.history.parse.name
        return f"{name(arc.head)} >{arc.label} {name(arc.dependent)}"
