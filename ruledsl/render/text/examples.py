"""The result of `test`, as text."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from ruledsl.authoring.examples import ExampleReport
from ruledsl.render.text.bidi import isolated_runs, painted_apart
from ruledsl.render.text.prose import counted
from ruledsl.render.text.styles import BOLD, DIM, GREEN, RED, YELLOW, as_written, paint

_NAMES_SHOWN = 8


def report_lines(report: ExampleReport, flags: list[str]) -> Iterator[str]:
    """`flags` are those that `explain` needs to see the same run."""
    for failure in report.failures:
        yield (
            paint(f"{failure.file}:{failure.line}: {failure.rule}", BOLD)
            + f": {painted_apart(failure.sentence)}"
        )
        for kind, triples, style in ("missing", failure.missing, RED), ("surplus", failure.surplus, YELLOW):
            yield from (isolated_runs(paint(f"  {kind}  {as_written(each)}", style)) for each in triples)
        why = shlex.join(
            ["ruledsl", "explain", failure.file, failure.sentence, "--rule", failure.rule, *flags]
        )
        yield paint(f"  see why: {why}", DIM)
        yield ""
    if report.untested and report.examples:
        names = report.untested[:_NAMES_SHOWN] + ["..."] * (len(report.untested) > _NAMES_SHOWN)
        yield paint(f"{counted(len(report.untested), 'rule')} with no example: {', '.join(names)}", DIM)
    total = counted(len(report.examples), "example")
    if not report.examples:
        yield 'No examples. Add one after a rule: example "Cats chase mice." gives ("Cats", "chase", "mice")'
    elif report.failures:
        yield paint(f"{len(report.failures):,} of {total} failed.", BOLD, RED)
    else:
        yield paint(f"{total} passed.", BOLD, GREEN)
