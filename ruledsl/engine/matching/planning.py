"""Path expressions of the intermediate form, compiled to moves."""

from __future__ import annotations

from dataclasses import dataclass
from typing import assert_never

from ruledsl.compiler import ir
from ruledsl.engine.matching.definitions import relation
from ruledsl.engine.matching.edges import Edges
from ruledsl.engine.matching.moves import Cross, Either, Move, Repeat, series
from ruledsl.engine.matching.node_tests import DefinitionCheck, PathCheck, ValueCheck
from ruledsl.engine.matching.walks import View


@dataclass(frozen=True)
class DefinedEdges:
    """The edges of a two-place definition in any view."""

    predicate: ir.Predicate

    def __call__(self, view: View) -> Edges:
        return relation(self.predicate, view).edges


def compile_path(path: ir.Path) -> Move:
    match path:
        case ir.ValueTest():
            return ValueCheck(path)
        case ir.Is():
            return DefinitionCheck(path.predicates, path.negated)
        case ir.Has():
            return PathCheck(compile_path(path.path), path.negated)
        case ir.Edge():
            return cross(path)
        case ir.Call():
            nullable = path.predicate.definition.nullable
            return Either([cross(path), DefinitionCheck([path.predicate])]) if nullable else cross(path)
        case ir.Concatenation():
            return series(map(compile_path, path.parts))
        case ir.Alternation():
            return Either(map(compile_path, path.branches))
        case ir.Repeat():
            return Repeat(compile_path(path.body), path.least, path.most)
        case _:
            assert_never(path)


def cross(step: ir.Edge | ir.Call) -> Cross:
    """The move over one edge of this kind."""
    directions = [step.direction == ">"] if step.direction else [True, False]
    if isinstance(step, ir.Call):
        return Cross(None, directions, DefinedEdges(step.predicate), evaluates=True)
    return Cross(step.values, directions, View.parse if step.parse_only else None)
