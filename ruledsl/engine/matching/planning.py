"""Path expressions of the intermediate form, compiled to operators."""

from __future__ import annotations

from dataclasses import dataclass
from typing import assert_never

from ruledsl.compiler import ir
from ruledsl.engine.matching.definitions import relation
from ruledsl.engine.matching.edges import Edges
from ruledsl.engine.matching.node_tests import DefinitionFilter, PathFilter, ValueFilter
from ruledsl.engine.matching.operators import Closure, Operator, Traverse, Union, series
from ruledsl.engine.matching.walks import View, Walks, stack


@dataclass(frozen=True)
class DefinedEdges:
    """The edges of a two-place definition in any view."""

    predicate: ir.Predicate

    def __call__(self, view: View) -> Edges:
        return relation(self.predicate, view).edges


class OptionalEdge(Closure):
    """One edge or none. It can't come back to a node, so it needs no record of those that it has seen."""

    def __init__(self, body: Operator) -> None:
        super().__init__(body, 0, 1)

    def walk(self, view: View, walks: Walks) -> Walks:
        if walks.trail:
            return super().walk(view, walks)
        moved = self.body.walk(view, walks)
        return stack([walks, moved]).distinct(view) if moved.size else walks

    def _reverse(self) -> Operator:
        return OptionalEdge(self.body.reverse)


def compile_path(path: ir.Path) -> Operator:
    match path:
        case ir.ValueTest():
            return ValueFilter(path)
        case ir.Is():
            return DefinitionFilter(path.predicates, path.negated)
        case ir.Has():
            return PathFilter(compile_path(path.path), path.negated)
        case ir.Edge():
            return cross(path)
        case ir.Call():
            nullable = path.predicate.definition.nullable
            return Union([cross(path), DefinitionFilter([path.predicate])]) if nullable else cross(path)
        case ir.Concatenation():
            return series(map(compile_path, path.parts))
        case ir.Alternation():
            return Union(map(compile_path, path.branches))
        case ir.Repeat():
            body = compile_path(path.body)
            if (path.least, path.most, body.shortest, body.longest) == (0, 1, 1, 1):
                return OptionalEdge(body)
            return Closure(body, path.least, path.most)
        case _:
            assert_never(path)


def cross(step: ir.Edge | ir.Call) -> Traverse:
    """The operator over one edge of this kind."""
    directions = [step.direction == ">"] if step.direction else [True, False]
    if isinstance(step, ir.Call):
        return Traverse(None, directions, DefinedEdges(step.predicate), evaluates=True)
    return Traverse(step.values, directions, View.parse if step.parse_only else None)
