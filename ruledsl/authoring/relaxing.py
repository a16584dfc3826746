"""Copies of a rule without some of its conditions, which show what those keep from matching."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import fields, replace
from typing import Any

from ruledsl.compiler import ir

Condition = ir.Not | ir.Order | ir.NodeTest


def conditions(rule: ir.Rule) -> Iterator[Condition]:
    """Those of its premise, and of the definitions that the premise itself goes through."""
    clauses = (clause for each in _called(rule.premise) for clause in each.definition.clauses)
    for premise in (rule.premise, *(clause.premise for clause in clauses)):
        for atom in premise.atoms:
            # A test of an entity type is what makes its node a mention.
            if isinstance(atom, Condition) and not isinstance(getattr(atom, "test", None), ir.Mention):
                yield atom


def is_guard(condition: Condition) -> bool:
    """Whether it rules cases out, where the others ask for a word or a tag."""
    return not isinstance(condition, ir.NodeTest) or condition.test.negated


def without(rule: ir.Rule, removed: Collection[Condition], name: str) -> ir.Rule:
    """A copy of the rule under another name, which overrides nothing."""
    gone = set(map(id, removed))

    def stripped(premise: ir.Conjunction) -> ir.Conjunction:
        return replace(premise, atoms=tuple(atom for atom in premise.atoms if id(atom) not in gone))

    def redefined(predicate: ir.Predicate) -> ir.Predicate:
        old = predicate.definition
        clauses = tuple(replace(clause, premise=stripped(clause.premise)) for clause in old.clauses)
        if clauses == old.clauses:
            return predicate
        # The new clauses still call the old definitions, so the copy is not recursive.
        new = replace(old, clauses=clauses, component=())
        return replace(predicate, table=ir.Definitions({**predicate.table.by_key, old.key: new}))

    def rewritten(part: Any) -> Any:
        if isinstance(part, ir.Predicate):
            return new[part]
        if type(part) is tuple:
            return tuple(map(rewritten, part))
        if not isinstance(part, ir.Node) or _is_aside(part):
            return part
        return replace(part, **{each.name: rewritten(getattr(part, each.name)) for each in fields(part)})

    new = {each: redefined(each) for each in _called(rule.premise)}
    premise = rewritten(stripped(rule.premise))
    return replace(rule, name=replace(rule.name, text=name), premise=premise, overrides=())


def _is_aside(part: object) -> bool:
    """Whether a part is negated or optional, so that loosening it would not let more match."""
    return isinstance(part, ir.Not | ir.Optional) or getattr(part, "negated", False)


def _called(part: ir.Part) -> dict[ir.Predicate, None]:
    if _is_aside(part):
        return {}
    return dict.fromkeys(
        [*ir.called(part), *(each for child in ir.children(part) for each in _called(child))]
    )
