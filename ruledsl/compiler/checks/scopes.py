"""Names that nothing binds, and chains that no name ties to the rest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ruledsl.compiler import ir
from ruledsl.compiler.checks.sizes import oversized
from ruledsl.compiler.survey import Survey, used_names
from ruledsl.syntax.ast import Name
from ruledsl.syntax.source import Diagnostic, Span
from ruledsl.syntax.spelling import unknown

# Where a chain is written, and its names.
_Chain = tuple[Span, frozenset[str]]


def check_scopes(survey: Survey) -> Iterator[Diagnostic]:
    for statement in survey.statements:
        pattern = statement.premise
        # An oversized one is already refused, and slow to connect.
        if pattern.simple_path or oversized(survey, statement):
            continue
        if not pattern.required:
            hint = "a match is a choice of named nodes, so name one: `v >nsubj _`"
            yield Diagnostic("no-named-node", "this pattern has no named node", pattern.chains[0], hint)
            continue
        yield from _scope(pattern, frozenset(), "")
        if isinstance(statement, ir.Clause):
            yield from _places(statement)
        else:
            yield from _unbound(_own_names(statement), frozenset(pattern.variables), pattern)
    for slot in survey.slots:
        bound = frozenset(name.text for name in slot.parameters)
        advice = f"a named slot sees only its parameters, {_listed(bound)}; fixed text goes in quotes"
        for name in (name for name in _own_names(slot) if name.text not in bound):
            yield unknown("unbound-name", "node", name.text, name.span, bound, advice)


def _own_names(statement: ir.Rule | ir.NamedSlot) -> Iterator[Name]:
    """A stray name in a named slot is that slot's mistake, and not its caller's."""
    return (name for name in used_names(statement) if statement.span.holds(name.span))


def _places(clause: ir.Clause) -> Iterator[Diagnostic]:
    for name in clause.parameters:
        # The parser has reported a `_`.
        if name.text not in (*clause.premise.required, "_"):
            message = f"the pattern of `{clause.name.text}` does not require `{name.text}`"
            hint = "name it in a chain that is outside any `maybe` or `unless`"
            yield Diagnostic("unbound-name", message, name.span, hint)


def _scope(pattern: ir.Conjunction, outside: frozenset[str], keyword: str) -> Iterator[Diagnostic]:
    """Check a pattern that `keyword` brought in, given the names that are bound around it."""
    near = (name.text for each in pattern.of_kind(ir.Distance) for name in (each.first, each.second))
    if keyword and outside.isdisjoint([*pattern.required, *near]):
        message = f"this `{keyword}` shares no name with the pattern around it"
        hint = f"start it from a node that is already named: {_listed(outside)}"
        yield Diagnostic("disconnected", message, pattern.chains[0], hint)
    elif len(pattern.chains) > 1 or pattern.of_kind(ir.Distance):
        yield from _connected(pattern, outside or frozenset(pattern.required[:1]))
    visible = outside.union(pattern.required)
    for maybe in pattern.of_kind(ir.Optional):
        yield from _scope(maybe.body, visible, "maybe")
        visible = visible.union(maybe.body.variables)
    for unless in pattern.of_kind(ir.Not):
        yield from _scope(unless.body, visible, "unless")
    for condition in pattern.conditions:
        first, second = condition.first.text, condition.second.text
        for error in _unbound((condition.first, condition.second), visible, pattern):
            if isinstance(condition, ir.Identity) and first in visible and not error.fix:
                error = replace(error, hint=f"to test a word, write `{first}[lemma={second}]`")
            yield error


def _connected(pattern: ir.Conjunction, anchor: frozenset[str]) -> Iterator[Diagnostic]:
    chains = [
        (span, frozenset(name.text for name in pattern.mentions if span.holds(name.span)))
        for span in pattern.chains
    ]
    distances = [
        (each.span, frozenset([each.first.text, each.second.text])) for each in pattern.of_kind(ir.Distance)
    ]
    # A distance to a name of a `maybe` connects nothing, since that name is bound later.
    ties = [each for each in distances if each[1] <= anchor.union(pattern.required)]
    reached, loose = _spread(anchor, chains + ties)
    while loose and loose[0] in chains:
        span, names = loose[0]
        hint = (
            _brackets(pattern, names)
            or f"use one of their names in it: {_listed(reached)}; or add `where x within 0 sentences of y`"
        )
        yield Diagnostic("disconnected", "this chain shares no name with the others", span, hint)
        # The chains that hang on this one are the same mistake.
        loose = _spread(names, loose[1:])[1]


def _spread(names: frozenset[str], loose: list[_Chain]) -> tuple[frozenset[str], list[_Chain]]:
    """The names that chains tie to `names`, and the chains that are left over."""
    while tied := [own for _, own in loose if not names.isdisjoint(own)]:
        loose = [(span, own) for span, own in loose if names.isdisjoint(own)]
        names = names.union(*tied)
    return names, loose


def _unbound(names: Iterable[Name], bound: frozenset[str], pattern: ir.Conjunction) -> Iterator[Diagnostic]:
    for name in (name for name in names if name.text not in bound):
        hidden = (each for unless in ir.find(pattern, ir.Not) for each in ir.find(unless, ir.Conjunction))
        if any(name.text in each.required for each in hidden):
            hint = "bind it in a chain or a `maybe`; to order it, use brackets: `unless (… where …)`"
            yield Diagnostic("unbound-name", f"`{name.text}` exists only inside an `unless`", name.span, hint)
        else:
            advice = f"the names here are {_listed(bound)}; fixed text goes in quotes"
            yield unknown("unbound-name", "node", name.text, name.span, bound, advice)


def _brackets(pattern: ir.Conjunction, names: frozenset[str]) -> str | None:
    """The hint for a chain that the author meant to be part of a `maybe` or an `unless`."""
    for atom in pattern.atoms:
        if isinstance(atom, ir.Optional | ir.Not) and not names.isdisjoint(atom.body.variables):
            keyword = "maybe" if isinstance(atom, ir.Optional) else "unless"
            return f"`and` belongs to the main pattern; bracket the two: `{keyword} (… and …)`"
    return None


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names)[:10])
