"""The witness of a match: the words that its steps and tests found, and the definitions that it used."""

from __future__ import annotations

from collections.abc import Mapping
from typing import assert_never

import numpy as np

from ruledsl.arrays import row_keys
from ruledsl.compiler import ir
from ruledsl.engine.matching.definitions import relation
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matcher import Matcher
from ruledsl.engine.matching.planning import compile_path
from ruledsl.engine.matching.tracing import TraceEvent, trace_path
from ruledsl.engine.matching.walks import View, Walks


class Witness:
    """`nodes` are those that have a name, a test or a `_`. Each of `calls` is a definition and its places."""

    def __init__(self, graph: Graph, among_mentions: bool = False) -> None:
        self.among_mentions = among_mentions
        # A witness is only wanted for a negation, which sees the complete view.
        self.view = View.of(graph, complete=True)
        self.nodes: list[int] = []
        self.calls: list[tuple[ir.Definition, int, int]] = []

    def of_match(self, pattern: ir.Conjunction, match: Mapping[str, int]) -> Witness:
        self.nodes += (match[name] for name in pattern.required if name in pattern.typed)
        # The routes from a mention start at words that a match doesn't record.
        for atom in () if self.among_mentions or any(ir.find(pattern, ir.Mention)) else pattern.atoms:
            if isinstance(atom, ir.NodeTest):
                node = match[atom.variable.text]
                self._between(atom.test, node, node)
            elif isinstance(atom, ir.RegularPath):
                source, target = (match[end.text] if end else None for end in (atom.source, atom.target))
                if source is None:
                    assert target is not None
                    source = self._ends(atom.path, target, backward=True)[0]
                self.nodes.append(source)
                self.of_path(atom.path, source, target)
        return self

    def of_path(self, path: ir.Path, source: int, target: int | None = None) -> Witness:
        target = self._ends(path, source)[0] if target is None else target
        self._between(path, source, target)
        self.nodes.append(target)
        return self

    def _ends(self, path: ir.Path, node: int, backward: bool = False) -> list[int]:
        operator = compile_path(path).reverse if backward else compile_path(path)
        return sorted(operator.walk(self.view, Walks.at(np.array([node]))).node.tolist())

    def _between(self, path: ir.Path, source: int, target: int) -> None:
        """Add one of the routes by which a path expression leads from one node to another."""
        match path:
            case ir.Edge() | ir.Mention():
                pass
            case ir.ValueTest() | ir.Is() | ir.Has() if path.negated:
                pass
            case ir.ValueTest():
                self.nodes.append(source)
            case ir.Is():
                self.nodes.append(source)
                held = next(each for each in path.predicates if relation(each, self.view).mask[source])
                self.calls.append((held.definition, source, source))
            case ir.Has():
                self.of_path(path.path, source)
            case ir.Call():
                places = (target, source) if path.direction == "<" else (source, target)
                self.calls.append((path.predicate.definition, *places))
            case ir.Concatenation():
                events: list[TraceEvent] = []
                trace_path(self.view, path, Walks.at(np.array([source])), False, {}, events.append)
                stops = [target]
                for part, event in zip(reversed(path.parts), reversed(events), strict=True):
                    stops.insert(0, min({*self._ends(part, stops[0], True)} & {*event.before.node.tolist()}))
                for part, start, end in zip(path.parts, stops, stops[1:], strict=False):
                    self._between(part, start, end)
            case ir.Alternation():
                branch = next(each for each in path.branches if target in self._ends(each, source))
                self._between(branch, source, target)
            case ir.Repeat():
                # Of several rounds, the last stands for all.
                if source != target or path.least:
                    starts = self._ends(path.body, target, backward=True)
                    earlier = self._ends(ir.Repeat(path.span, path.body, 0, path.most), source)
                    start = source if source in starts else min({*starts} & {*earlier})
                    self._between(path.body, start, target)
            case _:
                assert_never(path)


def holding_clause(
    graph: Graph, definition: ir.Definition, first: int, last: int
) -> tuple[ir.Clause, dict[str, int]]:
    """A clause by which a definition holds of two nodes, with no recursion if possible, and its match."""

    def recursive(clause: ir.Clause) -> bool:
        return any(each.key in definition.component for part in ir.walk(clause) for each in ir.called(part))

    for clause in sorted(definition.clauses, key=recursive):
        matches = Matcher(clause.premise, definition.name)(graph, complete=True)
        ends = matches[clause.parameters[0].text], matches[clause.parameters[-1].text]
        if len(matches := matches.take(((ends[0] == first) & (ends[1] == last)).nonzero()[0])):
            row = row_keys(matches.columns).argmin()
            return clause, {name: int(matches[name][row]) for name in matches.names}
    raise ValueError(f"{definition.name} does not hold of these nodes")
