"""How far a premise gets, found by giving the engine longer and longer parts of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ruledsl.arrays import NO_INTS, Ints
from ruledsl.engine.matching.matches import Matches
from ruledsl.engine.matching.moves import Move, compile_move, series
from ruledsl.engine.matching.patterns import ROW, PatternMatcher
from ruledsl.engine.matching.walks import View, Walks
from ruledsl.syntax import ast

Item = ast.Node | ast.Step
Piece = Item | ast.Order | ast.Pattern  # A pattern is the body of an `unless`.


class Prefix(NamedTuple):
    """A part of a pattern, which has grown by `piece`.

    A chain grows from a name that is already bound, so some of it may be read `backward`. `route`
    leads from the name `anchor` up to the piece.
    """

    pattern: ast.Pattern
    piece: Piece
    anchor: str | None = None
    route: tuple[Item, ...] = ()
    backward: bool = False


def prefixes(pattern: ast.Pattern, origin: str | None = None) -> Iterator[Prefix]:
    """The chains an item at a time, then each `where`, then each `unless`.

    The first chain grows from the name `origin`, or else from its first name.
    """
    grown = ast.Pattern(pattern.span, ())
    for chain in pattern.chains:
        items, done = chain.items, grown
        named = {
            i: item.name.text for i, item in enumerate(items) if isinstance(item, ast.Node) and item.name
        }
        start = next((i for i, name in named.items() if name in (done.required or [origin])), min(named))
        for i in [*range(start, -1, -1), *range(start + 1, len(items))]:
            window = items[: i + 1] if i > start else items[i : start + 1]
            grown = replace(done, chains=(*done.chains, replace(chain, items=window)))
            if i == start:
                yield Prefix(grown, items[i], named[i] if done.chains else None)
            elif i > start:
                anchor = max(j for j in named if j < i)
                yield Prefix(grown, items[i], named[anchor], items[anchor + 1 : i])
            else:
                anchor = min(j for j in named if j > i)
                yield Prefix(grown, items[i], named[anchor], items[anchor - 1 : i : -1], True)
    grown = replace(grown, maybes=pattern.maybes)
    for order in pattern.orders:
        grown = replace(grown, orders=(*grown.orders, order))
        yield Prefix(grown, order)
    for unless in pattern.unlesses:
        grown = replace(grown, unlesses=(*grown.unlesses, unless))
        yield Prefix(grown, unless)


def move_of(item: Item, backward: bool) -> Move:
    return compile_move(item).reverse if backward else compile_move(item)


def frontier(prefix: Prefix, matches: Matches | None, view: View) -> Walks:
    """Where the matches of the prefix before this one stand as they meet the new piece."""
    if matches is None or prefix.anchor is None:
        return Walks.at(view.graph.live(np.arange(view.graph.size)))
    route = series(move_of(item, prefix.backward) for item in prefix.route)
    return route.walk(view, Walks.at(matches[prefix.anchor]))


def path_frontiers(path: ast.Path, view: View) -> Iterator[Walks]:
    """The walks before each step of a path, and then after the last."""
    nodes = view.graph.live(np.arange(view.graph.size))
    walks = Walks(nodes, nodes, (nodes,))
    yield walks
    for step in path.steps:
        walks = compile_move(step).walk(view, walks) if walks.size else walks
        yield walks


def witnesses(unless: ast.Pattern, matches: Matches, view: View) -> tuple[Ints, dict[str, Ints]]:
    """The rows of `matches` that an `unless` rejects, and the nodes that it found for each."""

    def with_names(chain: ast.Chain) -> ast.Chain:
        # Names in an `unless` may share a node, so naming a `_` changes nothing.
        items = [
            replace(item, name=ast.Name(item.span, f"_ {item.span.start}"))
            if isinstance(item, ast.Node) and not item.name
            else item
            for item in chain.items
        ]
        return replace(chain, items=tuple(items))

    named = replace(unless, chains=tuple(map(with_names, unless.chains)))
    outer = dict(zip(matches.names, matches.columns, strict=True))
    found = PatternMatcher(named, matches.names, loose=True).extend(
        view._replace(edges=view.graph.complete), outer
    )
    if not found:
        return NO_INTS, {}
    return found[ROW], {name: found[name] for name in named.required if name not in outer}
