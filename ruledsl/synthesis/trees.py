"""Short ways to build the nodes of a syntax tree that comes from no text."""

from __future__ import annotations

from collections.abc import Iterable

from ruledsl.syntax import ast
from ruledsl.syntax.source import Source, Span

BUILT = Span(Source("<built>", ""), 0, 0)


def name(text: str) -> ast.Name:
    return ast.Name(BUILT, text)


def words(texts: Iterable[str]) -> tuple[ast.Word, ...]:
    return tuple(ast.Word(BUILT, text) for text in texts)


def texts(choice: ast.Choice | None) -> tuple[str, ...]:
    """The words of a choice, without its regexes and `$names`."""
    return tuple(each.text for each in choice or () if isinstance(each, ast.Word))


def value_test(attribute: str, values: ast.Choice, negated: bool = False) -> ast.ValueTest:
    return ast.ValueTest(BUILT, name(attribute), negated, values)


def is_test(*names: str, negated: bool = False) -> ast.Is:
    return ast.Is(BUILT, negated, tuple(map(name, names)))


def node(called: str | None, *tests: ast.Test) -> ast.Node:
    return ast.Node(BUILT, name(called) if called else None, tests)


def step(
    direction: ast.Direction, labels: ast.Choice | None, least: int = 1, most: int | None = 1
) -> ast.Step:
    return ast.Step(BUILT, ast.Edge(BUILT, direction, labels), (), least, most)


def group(*branches: tuple[ast.Step | ast.Node, ...]) -> ast.Step:
    return ast.Step(BUILT, ast.Group(BUILT, branches))


def chain(*items: ast.Node | ast.Step) -> ast.Chain:
    return ast.Chain(BUILT, items)


def before(first: str, second: str) -> ast.Order:
    return ast.Order(BUILT, name(first), name(second))


def after(second: str, first: str) -> ast.Order:
    """Equal to `before(first, second)`. The later place of `first` makes the printer write `after`."""
    return ast.Order(BUILT, ast.Name(Span(BUILT.source, 1, 1), first), name(second))


def file(statements: Iterable[ast.Statement]) -> ast.File:
    return ast.File(BUILT.source, tuple(statements), ())
