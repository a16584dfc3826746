"""Names that nothing binds, and chains that no name ties to the rest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ruledsl import limits
from ruledsl.compiler.parts import Survey
from ruledsl.syntax import ast
from ruledsl.syntax.source import Diagnostic
from ruledsl.syntax.spelling import unknown


def check_scopes(survey: Survey) -> Iterator[Diagnostic]:
    for parts in survey.rules:
        pattern = parts.rule.premise
        if not isinstance(pattern, ast.Pattern):
            continue
        if len(parts.nodes) > 2 * limits.STEPS_PER_RULE:
            continue  # Already refused for its size, and slow to connect.
        if not pattern.required:
            hint = "a match is a choice of named nodes, so name one: `v >nsubj _`"
            yield Diagnostic("no-named-node", "this pattern has no named node", pattern.chains[0].span, hint)
            continue
        yield from _scope(pattern, frozenset(), "")
        yield from _unbound(parts.used, frozenset(pattern.names), pattern)


def _scope(pattern: ast.Pattern, outside: frozenset[str], keyword: str) -> Iterator[Diagnostic]:
    """Check a pattern that `keyword` brought in, given the names that are bound around it."""
    required = pattern.required
    if len(pattern.chains) > 1 or (keyword and outside.isdisjoint(required)):
        yield from _connected(pattern, outside, keyword)
    visible = outside.union(required)
    for maybe in pattern.maybes:
        yield from _scope(maybe, visible, "maybe")
        visible = visible.union(maybe.names)
    for unless in pattern.unlesses:
        yield from _scope(unless, visible, "unless")
    for order in pattern.orders:
        yield from _unbound((order.first, order.second), visible, pattern)


def _connected(pattern: ast.Pattern, outside: frozenset[str], keyword: str) -> Iterator[Diagnostic]:
    if keyword and outside.isdisjoint(pattern.required):
        message = f"this `{keyword}` shares no name with the pattern around it"
        hint = f"start it from a node that is already named: {_listed(outside)}"
        yield Diagnostic("disconnected", message, pattern.chains[0].span, hint)
        return
    anchor = outside or frozenset(pattern.required[:1])
    reached, loose = _spread(anchor, pattern.chains)
    while loose:
        chain = loose[0]
        hint = _brackets(pattern, chain.names, "and") or f"use one of their names in it: {_listed(reached)}"
        yield Diagnostic("disconnected", "this chain shares no name with the others", chain.span, hint)
        # The chains that hang on this one are the same mistake.
        loose = _spread(frozenset(chain.names), loose[1:])[1]


def _spread(names: frozenset[str], chains: Iterable[ast.Chain]) -> tuple[frozenset[str], list[ast.Chain]]:
    """The names that chains tie to `names`, and the chains that are left over."""
    loose = [(chain, chain.names) for chain in chains]
    while tied := [own for _, own in loose if not names.isdisjoint(own)]:
        loose = [(chain, own) for chain, own in loose if names.isdisjoint(own)]
        names = names.union(*tied)
    return names, [chain for chain, _ in loose]


def _unbound(names: Iterable[ast.Name], bound: frozenset[str], pattern: ast.Pattern) -> Iterator[Diagnostic]:
    for name in names:
        if name.text in bound:
            continue
        hidden = [
            node.name for unless in _unlesses(pattern) for node in ast.find(unless, ast.Node, values=False)
        ]
        if name in hidden:
            hint = "bind it in a chain or a `maybe`; to order it, use brackets: `unless (… where …)`"
            yield Diagnostic("unbound-name", f"`{name.text}` exists only inside an `unless`", name.span, hint)
        else:
            advice = f"the names here are {_listed(bound)}; fixed text goes in quotes"
            yield unknown("unbound-name", "node", name.text, name.span, bound, advice)


def _unlesses(pattern: ast.Pattern) -> Iterator[ast.Pattern]:
    yield from pattern.unlesses
    for maybe in pattern.maybes:
        yield from _unlesses(maybe)


def _brackets(pattern: ast.Pattern, names: tuple[str, ...], word: str) -> str | None:
    """The hint for a clause that the author meant to be part of a `maybe` or an `unless`."""
    for keyword, bodies in (("maybe", pattern.maybes), ("unless", pattern.unlesses)):
        if any(not set(body.names).isdisjoint(names) for body in bodies):
            return f"`{word}` belongs to the main pattern; bracket the two: `{keyword} (… {word} …)`"
    return None


def _listed(names: frozenset[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names)[:10])
