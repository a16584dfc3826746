"""An algebra of path expressions and node tests. A regex is never run, so it equals only itself."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable
from itertools import groupby
from typing import assert_never

from ruledsl.compiler import ir
from ruledsl.syntax.ast import Direction
from ruledsl.syntax.attributes import ATTRIBUTES

_OPPOSITE: dict[Direction, Direction] = {">": "<", "<": ">", "": ""}


def subset(some: ir.Values, others: ir.Values) -> bool:
    return some is others or (some.words <= others.words and all(r in others.regexes for r in some.regexes))


def disjoint(some: ir.Values, others: ir.Values) -> bool:
    return not some.regexes and not others.regexes and some.words.isdisjoint(others.words)


def split(path: ir.Path) -> tuple[list[ir.Path], list[list[ir.Test]]]:
    """A path's steps, and the tests before, between and after them."""
    steps: list[ir.Path] = []
    tests: list[list[ir.Test]] = [[]]
    for part in path.parts if isinstance(path, ir.Concatenation) else (path,):
        if isinstance(part, ir.Test):
            tests[-1].append(part)
        else:
            steps.append(part)
            tests.append([])
    return steps, tests


def bounds(step: ir.Path) -> tuple[int, int | None]:
    return (step.least, step.most) if isinstance(step, ir.Repeat) else (1, 1)


def edge_of(step: ir.Path) -> ir.Edge | None:
    """The edge that a step takes or repeats, if it has just one."""
    if isinstance(step, ir.Repeat) and len(steps := split(step.body)[0]) == 1:
        step = steps[0]
    return step if isinstance(step, ir.Edge) else None


def shortest(path: ir.Path) -> int:
    """The fewest edges that a path takes."""
    match path:
        case ir.Edge() | ir.Call() | ir.ValueTest() | ir.Is() | ir.Has() | ir.Mention():
            return int(not ir.is_nullable(path))
        case ir.Concatenation():
            return sum(map(shortest, path.parts))
        case ir.Alternation():
            return min(map(shortest, path.branches))
        case ir.Repeat():
            return path.least * shortest(path.body)
        case _:
            assert_never(path)


def reverse(path: ir.Path) -> ir.Path:
    """The same walks from their other end."""
    match path:
        case ir.Edge():
            return ir.Edge(path.span, _OPPOSITE[path.direction], path.labels, path.parse_only)
        case ir.Call():
            return ir.Call(path.span, _OPPOSITE[path.direction], path.predicate)
        case ir.ValueTest() | ir.Is() | ir.Has() | ir.Mention():
            return path
        case ir.Concatenation():
            return ir.Concatenation(path.span, tuple(map(reverse, reversed(path.parts))))
        case ir.Alternation():
            return ir.Alternation(path.span, tuple(map(reverse, path.branches)))
        case ir.Repeat():
            return ir.Repeat(path.span, reverse(path.body), path.least, path.most)
        case _:
            assert_never(path)


def canonical(path: ir.Path) -> Hashable:
    """A key that ignores the order of branches, and of one node's tests."""
    match path:
        case ir.Edge() | ir.Call() | ir.ValueTest() | ir.Mention():
            return path
        case ir.Is():
            return path.negated, frozenset(path.predicates)
        case ir.Has():
            return "has", path.negated, canonical(path.path)
        case ir.Concatenation():
            runs = groupby(path.parts, lambda part: isinstance(part, ir.Test))
            return tuple((frozenset if tests else tuple)(map(canonical, run)) for tests, run in runs)
        case ir.Alternation():
            return frozenset(map(canonical, path.branches))
        case ir.Repeat():
            return "repeat", canonical(path.body), path.least, path.most
        case _:
            assert_never(path)


def contains(general: ir.Path, special: ir.Path) -> bool:
    """Whether every walk of `special` is surely one of `general`."""
    if isinstance(general, ir.Edge) and isinstance(special, ir.Edge):
        return general.direction in ("", special.direction) and has_labels(general, special)
    if isinstance(general, ir.Call) and isinstance(special, ir.Call):
        return general.direction in ("", special.direction) and general.predicate == special.predicate
    if isinstance(special, ir.Alternation):
        # A long choice of definitions mostly meets its like, which needs no search.
        same = set(general.branches) if isinstance(general, ir.Alternation) else ()
        return all(branch in same or contains(general, branch) for branch in special.branches)
    if isinstance(general, ir.Alternation) and any(contains(each, special) for each in general.branches):
        return True
    if isinstance(general, ir.Repeat):
        least, most = bounds(special)
        if least < general.least or (general.most and (most is None or most > general.most)):
            return False
        if isinstance(special, ir.Repeat):
            return contains(general.body, special.body)
        # Several steps taken once may visit a node twice, which a repeat may not.
        steps = split(special)[0]
        return len(steps) == 1 and isinstance(steps[0], ir.Edge) and contains(general.body, special)
    if not isinstance(general, ir.Concatenation) and not isinstance(special, ir.Concatenation):
        return False
    (steps, tests), (own_steps, own_tests) = split(general), split(special)
    return (
        len(steps) == len(own_steps)
        and all(map(entailed, tests, own_tests))
        and all(map(contains, steps, own_steps))
    )


def has_labels(general: ir.Edge, special: ir.Edge) -> bool:
    """As `contains`, whatever the directions."""
    if general.labels is None:
        return special.parse_only if general.parse_only else not special.in_word_order
    return special.labels is not None and subset(special.labels.values, general.labels.values)


def entailed(tests: Iterable[ir.Test], given: Collection[ir.Test]) -> bool:
    return all(any(implies(known, test) for known in given) for test in tests)


def implies(known: ir.Test, test: ir.Test) -> bool:
    """Whether a node that passes `known` surely passes `test`, where both see the same graph."""
    if known.negated == test.negated:
        return narrower(test, known) if test.negated else narrower(known, test)
    # A feature can have several values at once, so only a plain attribute rules others out.
    return (
        isinstance(known, ir.ValueTest)
        and isinstance(test, ir.ValueTest)
        and test.negated
        and known.attribute.text == test.attribute.text in ATTRIBUTES
        and disjoint(known.choice.values, test.choice.values)
    )


def narrower(one: ir.Test, other: ir.Test) -> bool:
    """Whether what `one` looks for is a case of what `other` looks for. Negation plays no part."""
    match one, other:
        case ir.ValueTest(), ir.ValueTest():
            return one.attribute.text == other.attribute.text and subset(
                one.choice.values, other.choice.values
            )
        case ir.Is(), ir.Is():
            return set(one.predicates) <= set(other.predicates)
        case ir.Mention(), ir.Mention():
            return set(one.types) <= set(other.types)
        case ir.Has(), ir.Has():
            return contains(other.path, one.path)
    return False
