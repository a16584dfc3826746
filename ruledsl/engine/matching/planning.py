"""Path expressions of the intermediate form, compiled to operators."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, assert_never

from ruledsl.compiler import ir
from ruledsl.engine.matching.definitions import relation
from ruledsl.engine.matching.edges import Edges
from ruledsl.engine.matching.mentions import Accept, AtHead, Begin, End, InMention, MentionValue, OuterEdge
from ruledsl.engine.matching.node_tests import DefinitionFilter, Filter, PathFilter, ValueFilter
from ruledsl.engine.matching.operators import Closure, Operator, Series, Traverse, Union, series
from ruledsl.engine.matching.walks import View, Walks, stack
from ruledsl.syntax.attributes import OF_MENTIONS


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
        return stack([walks, moved]).distinct() if moved.size else walks

    def _reverse(self) -> Operator:
        return OptionalEdge(self.body.reverse)


class Unpooled(Series):
    """A path from nodes that may be words or mentions, which can therefore not be walked back."""

    def pools(self, view: View) -> bool:
        return False


class _Scope(NamedTuple):
    """The mentions that a path may arrive at."""

    entities: ir.Entities
    types: frozenset[str]


def _scope(*tests: ir.Mention | None) -> _Scope | None:
    given = [test for test in tests if test]
    types = frozenset(name.text.lower() for test in given if not test.negated for name in test.types)
    return _Scope(given[0].entities, types) if given else None


def compile_hop(
    path: ir.Path, source: ir.Mention | None = None, target: ir.Mention | None = None
) -> Operator:
    """A path between two nodes of a pattern. An end that takes mentions comes with the test of its type."""
    scope = _scope(source, target, *ir.find(path, ir.Mention))
    if scope is None:
        return compile_path(path)
    return series([Begin(*scope, bool(source)), compile_path(path, scope), End(*scope, bool(target))])


def compile_test(test: ir.Test, typed: ir.Mention | None = None) -> Operator:
    """A test of a named node, which takes mentions if it is `typed`."""
    return compile_path(test) if isinstance(test, ir.Mention) else compile_path(test, _scope(typed))


def compile_path(path: ir.Path, scope: _Scope | None = None) -> Operator:
    """With no `scope`, the operator walks among words alone."""

    def at_head(test: Filter) -> Operator:
        return AtHead(test) if scope else test

    def step(edge: ir.Edge | ir.Call) -> Operator:
        return OuterEdge(cross(edge), *scope) if scope else cross(edge)

    match path:
        case ir.ValueTest() if scope and path.attribute.text in OF_MENTIONS:
            return MentionValue(path, scope.entities)
        case ir.ValueTest():
            return at_head(ValueFilter(path))
        case ir.Is():
            return at_head(DefinitionFilter(path.predicates, path.negated))
        case ir.Mention():
            return Accept(path) if scope and not path.negated else InMention(path)
        case ir.Has() if scope:
            inner = _scope(*ir.find(path, ir.Mention)) or scope
            parts = Begin(*inner, True), compile_path(path.path, inner), End(*inner, False)
            return PathFilter(Unpooled(parts), path.negated)
        case ir.Has():
            return PathFilter(compile_hop(path.path), path.negated)
        case ir.Edge():
            return step(path)
        case ir.Call():
            nullable = path.predicate.definition.nullable
            return (
                Union([step(path), at_head(DefinitionFilter([path.predicate]))]) if nullable else step(path)
            )
        case ir.Concatenation():
            return series(compile_path(part, scope) for part in path.parts)
        case ir.Alternation():
            return Union(compile_path(branch, scope) for branch in path.branches)
        case ir.Repeat():
            body = compile_path(path.body, scope)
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
