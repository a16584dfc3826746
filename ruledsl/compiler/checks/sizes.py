"""Repeats, path lengths, rules and definitions that are empty or too large to run."""

from __future__ import annotations

from collections.abc import Iterator

from ruledsl import limits
from ruledsl.compiler import ir
from ruledsl.compiler.survey import Survey
from ruledsl.syntax.source import Diagnostic

_STEPS: tuple[type[ir.Node], ...] = (ir.Edge, ir.Call, ir.Alternation, ir.Repeat)


def check_sizes(survey: Survey) -> Iterator[Diagnostic]:
    for statement in survey.statements:
        if size := oversized(survey, statement):
            what = "rule" if isinstance(statement, ir.Rule) else "definition"
            message = f"this {what} has {size}, and the limit is {limits.STEPS_PER_RULE}"
            yield Diagnostic("too-complex", message, statement.name.span, f"split the {what}")
            continue
        if survey.find(ir.Repeat, statement):
            yield from _repeats(statement.premise, 1)
        path = statement.premise.simple_path
        if path and path.within is not None and not 1 <= path.within <= limits.REPEAT_COUNT:
            hint = f"give the most edges that the path may have, from 1 to {limits.REPEAT_COUNT}"
            message = f"`within {path.within}` is out of range"
            yield Diagnostic("bad-within", message, path.span.tail(r"[0-9]+"), hint)


def oversized(survey: Survey, statement: ir.Rule | ir.Clause) -> str | None:
    """The number of a premise's steps or clauses, in words, if it is past the limit."""
    patterns, premise = survey.find(ir.Conjunction, statement), statement.premise.span
    # The parts that one written step lowers to all start where it does.
    spans = (part.span for kind in _STEPS for part in survey.find(kind, statement))
    steps = len({span.start for span in spans if premise.holds(span)})
    clauses = sum(len(each.chains) + len(each.conditions) for each in patterns)
    if max(steps, clauses) <= limits.STEPS_PER_RULE:
        return None
    return f"{steps:,} steps" if steps >= clauses else f"{clauses:,} clauses"


def _repeats(part: ir.Part, times: int) -> Iterator[Diagnostic]:
    """`times` is how often the repeats around a part take it, at least."""
    if isinstance(part, ir.Repeat):
        if error := _bad_repeat(part, times):
            yield error
        times *= max(part.least, 1)
    for child in ir.children(part):
        yield from _repeats(child, times)


def _bad_repeat(repeat: ir.Repeat, outer: int) -> Diagnostic | None:
    least, most, fix = repeat.least, repeat.most, None
    if most is not None and least > most:
        fix = f"{{{most},{least}}}"
        message, hint = "the bounds of this repeat are reversed", f"write the lower one first: `{fix}`"
    elif most == 0:
        message, hint = "this step is never taken", "remove it; to forbid an edge, use `unless`"
    elif max(least, most or 0) > limits.REPEAT_COUNT:
        message = f"a repeat may count to {limits.REPEAT_COUNT} at most"
        hint = "for no upper bound, write `+` or `*`"
    elif outer <= limits.REPEAT_COUNT < (times := outer * least):
        message = f"nested repeats take this step {times:,} times, and the limit is {limits.REPEAT_COUNT}"
        hint = "lower the counts"
    else:
        return None
    return Diagnostic("bad-repeat", message, repeat.span.tail(r"\{[^{]*\}"), hint, fix=fix)
