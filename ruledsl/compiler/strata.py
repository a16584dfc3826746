"""The order in which definitions depend on each other, and what follows from it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from ruledsl.compiler import ir
from ruledsl.syntax.ast import Name
from ruledsl.syntax.source import Diagnostic

T = TypeVar("T")


def stratify(definitions: ir.Definitions) -> list[Diagnostic]:
    """Complete each definition, and report the recursion that has no meaning."""
    table = definitions.by_key
    parts = {key: [p for clause in each.clauses for p in ir.walk(clause)] for key, each in table.items()}
    calls = {key: [called.key for part in parts[key] for called in ir.called(part)] for key in table}
    errors: list[Diagnostic] = []
    for keys in components(calls):
        members = [table[key] for key in keys]
        outside = {other for key in keys for other in calls[key]}.difference(keys)
        follows = _union([*(_follows(parts[key]) for key in keys), *(table[k].follows for k in outside)])
        recursive = len(keys) > 1 or keys[0] in calls[keys[0]]
        for each in members:
            each.follows, each.component = follows, tuple(keys) if recursive else ()
        while found := [
            each for each in members if not each.nullable and any(map(_joins_ends, each.clauses))
        ]:
            for each in found:
                each.nullable = True
        if recursive:
            errors += (e for each in members for c in each.clauses for e in _negative_calls(c, c, set(keys)))
    return errors


def components(successors: Mapping[T, Sequence[T]]) -> Iterator[list[T]]:
    """A graph's strongly connected components, each after those that it leads to (Tarjan's algorithm).

    >>> list(components({"a": ["b"], "b": ["a", "c"], "c": []}))
    [['c'], ['a', 'b']]
    """
    lowest: dict[T, int] = {}  # the earliest place in `stack` that a node is known to reach
    stack: list[T] = []
    trail: list[tuple[Any, int, Iterator[T]]] = [(None, -1, iter(successors))]
    while trail:
        node, place, onward = trail[-1]
        if (other := next(onward, None)) is None:
            trail.pop()
            if trail and lowest[node] == place:
                lowest.update(dict.fromkeys(stack[place:], len(successors)))
                yield stack[place:]
                del stack[place:]
            elif trail:
                lowest[trail[-1][0]] = min(lowest[trail[-1][0]], lowest[node])
        elif other not in lowest:
            lowest[other] = len(stack)
            trail.append((other, len(stack), iter(successors[other])))
            stack.append(other)
        elif place >= 0:
            lowest[node] = min(lowest[node], lowest[other])


def _follows(parts: Sequence[ir.Part]) -> frozenset[str] | None:
    edges = (part for part in parts if isinstance(part, ir.Edge) and not part.parse_only)
    return _union(
        [e.labels.values.words if e.labels and not e.labels.values.regexes else None for e in edges]
    )


def _union(sets: Sequence[frozenset[str] | None]) -> frozenset[str] | None:
    return None if None in sets else frozenset().union(*filter(None, sets))


def _joins_ends(clause: ir.Clause) -> bool:
    """Whether paths that may take no edge join a clause's two places."""
    if len(clause.parameters) != 2:
        return False
    paths = clause.premise.of_kind(ir.RegularPath)
    ties = [
        {each.source, each.target}
        for each in paths
        if each.source and each.target and ir.is_nullable(each.path)
    ]
    ties += ({each.first, each.second} for each in clause.premise.of_kind(ir.Identity) if each.sign != "!=")
    joined: set[Name | None] = {clause.parameters[0]}
    for _ in ties:
        joined = joined.union(*(tie for tie in ties if tie & joined))
    return clause.parameters[1] in joined


def _negative_calls(
    part: ir.Part, clause: ir.Clause, keys: set[str], under: str | None = None
) -> Iterator[Diagnostic]:
    """Recursion must only ever add matches. A `maybe` can take one away, by binding a name that was empty."""
    if isinstance(part, ir.Not | ir.Optional):
        under = "unless" if isinstance(part, ir.Not) else "maybe"
    elif isinstance(part, ir.Is | ir.Has) and part.negated:
        under = "not"
    for predicate in (each for each in ir.called(part) if under and each.key in keys):
        own, other = clause.name.text, predicate.definition.name
        through = "" if own == other else f"`{other}` and "
        hint = f"give what the `{under}` needs a definition of its own, which does not use `{own}`"
        yield Diagnostic(
            "negation-cycle", f"`{own}` depends on itself through {through}`{under}`", part.span, hint
        )
    for child in ir.children(part):
        yield from _negative_calls(child, clause, keys, under)
