"""Definitions that mean more than they seem to, or nothing."""

from __future__ import annotations

from collections.abc import Iterator

from ruledsl.compiler import ir
from ruledsl.compiler.lints.blockers import Blockers
from ruledsl.compiler.lints.context import LintContext, warning
from ruledsl.syntax.schemes import named_schemes, schemes_of
from ruledsl.syntax.source import Diagnostic


def check_definition_names(context: LintContext) -> Iterator[Diagnostic]:
    for first in (definition.clauses[0] for definition in _checked(context)):
        name = first.name
        if len(first.parameters) == 2 and (schemes := schemes_of(name.text)):
            message = (
                f"`{name.text}` is a label of {named_schemes(schemes)}, "
                f"so `>{name.text}` follows those edges as well as this definition"
            )
            hint = "rename it, or if you mean to extend the label, write `# ruledsl: ignore[label-clash]`"
            yield warning("label-clash", message, name.span, hint)


def check_base_cases(context: LintContext) -> Iterator[Diagnostic]:
    """One warning for each group of definitions that call each other."""
    table = context.program.definitions
    for keys in {each.component[0]: each.component for each in _checked(context) if each.component}.values():
        if empty := Blockers(lambda _: False, [table[key] for key in keys]).empty:
            name = min((each.clauses[0].name for each in empty), key=lambda name: name.span.start)
            message = f"every `def` of `{name.text}` needs the recursion, so it holds of nothing"
            hint = f"add a base case: a `def {name.text}` that can match without it"
            yield warning("no-base-case", message, name.span, hint)


def _checked(context: LintContext) -> list[ir.Definition]:
    checked = set(map(id, context.survey.statements))
    return [each for each in context.program.definitions.values() if id(each.clauses[0]) in checked]
