"""`overrides` that come too late, or go round in a circle."""

from __future__ import annotations

from collections.abc import Iterator

from ruledsl.compiler import ir
from ruledsl.compiler.survey import Survey
from ruledsl.syntax.source import Diagnostic


def check_overrides(survey: Survey) -> Iterator[Diagnostic]:
    program = survey.program
    rules = {rule.name.text: rule for rule in program.rules}
    for rule in program.rules:
        for name in rule.overrides:
            other = rules.get(name.text)
            if other is None:
                continue
            if not isinstance(other.action, ir.Extract) and rule.stage > other.stage:
                message = f"`{name.text}` has changed the graph before `{rule.name.text}` runs"
                hint = f"give `{rule.name.text}` a priority above {other.priority}"
                yield Diagnostic("late-override", message, name.span, hint)
    yield from _cycles(rules)


def _cycles(rules: dict[str, ir.Rule]) -> Iterator[Diagnostic]:
    """One diagnostic for each name that closes a cycle. graphlib would stop at the first."""
    done: set[str] = set()
    for start, rule in rules.items():
        trail = {} if start in done else {start: iter(rule.overrides)}
        while trail:
            here = next(reversed(trail))
            name = next(trail[here], None)
            if name is None:
                done.add(trail.popitem()[0])
            elif name.text == here:
                yield Diagnostic(
                    "override-cycle", f"`{here}` overrides itself", name.span, "remove this name"
                )
            elif name.text in trail:
                ring = list(trail)
                ring = [*ring[ring.index(name.text) :], name.text]
                shown = ring if len(ring) < 10 else [*ring[:4], "…", *ring[-4:]]
                message = f"rules override each other in a cycle: {' -> '.join(shown)}"
                yield Diagnostic("override-cycle", message, name.span, "remove one of these overrides")
            elif name.text in rules and name.text not in done:
                trail[name.text] = iter(rules[name.text].overrides)
