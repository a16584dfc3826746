"""Repeats, path lengths and rules that are empty or too large to run."""

from __future__ import annotations

from collections.abc import Iterator

from ruledsl import limits
from ruledsl.compiler.parts import Survey
from ruledsl.syntax import ast
from ruledsl.syntax.source import Diagnostic


def check_sizes(survey: Survey) -> Iterator[Diagnostic]:
    for parts in survey.rules:
        rule, premise, steps = parts.rule, parts.rule.premise, parts.steps
        clauses = sum(len(pattern.chains) + len(pattern.orders) for pattern in parts.patterns)
        if max(len(steps), clauses) > limits.STEPS_PER_RULE:
            size = f"{len(steps):,} steps" if len(steps) >= clauses else f"{clauses:,} clauses"
            message = f"this rule has {size}, and the limit is {limits.STEPS_PER_RULE}"
            yield Diagnostic("too-complex", message, rule.name.span, "split the rule")
            continue
        yield from _repeats(steps)
        if isinstance(premise, ast.Path) and premise.within is not None:
            yield from _within(premise, premise.within)


def _within(path: ast.Path, edges: int) -> Iterator[Diagnostic]:
    if not 1 <= edges <= limits.REPEAT_COUNT:
        hint = f"give the most edges that the path may have, from 1 to {limits.REPEAT_COUNT}"
        yield Diagnostic("bad-within", f"`within {edges}` is out of range", path.span.tail(r"[0-9]+"), hint)


def _repeats(steps: list[ast.Step]) -> Iterator[Diagnostic]:
    """`steps` has each group before the steps in it."""
    around: dict[int, int] = {}
    for step in steps:
        least, most = step.least, step.most
        outer = around.get(id(step), 1)
        times = outer * max(least, 1)
        if isinstance(step.move, ast.Group):
            around.update((id(item), times) for branch in step.move.branches for item in branch)
        fix = None
        if most is not None and least > most:
            fix = f"{{{most},{least}}}"
            message, hint = "the bounds of this repeat are reversed", f"write the lower one first: `{fix}`"
        elif most == 0:
            message, hint = "this step is never taken", "remove it; to forbid an edge, use `unless`"
        elif max(least, most or 0) > limits.REPEAT_COUNT:
            message = f"a repeat may count to {limits.REPEAT_COUNT} at most"
            hint = "for no upper bound, write `+` or `*`"
        elif outer <= limits.REPEAT_COUNT < times:
            message = f"nested repeats take this step {times:,} times, and the limit is {limits.REPEAT_COUNT}"
            hint = "lower the counts"
        else:
            continue
        yield Diagnostic("bad-repeat", message, step.span.tail(r"\{[^{]*\}"), hint, fix=fix)
