"""What the commands share in presenting results."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from typer import echo

from ruledsl import activity
from ruledsl.errors import RuledslError
from ruledsl.syntax.source import RuleError

FINDINGS = 1
BAD_INPUT = 2
INTERRUPTED = 130


def print_error(error: RuledslError) -> None:
    echo(error if isinstance(error, RuleError) else f"error: {error}", err=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False))


@contextmanager
def progress(description: str) -> Iterator[activity.Progress]:
    """Give a function of (done, total) that drives a bar on a terminal, and does nothing elsewhere."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(description, total=None)

    def advance(done: float, total: float | None) -> None:
        bar.update(task, completed=done, total=total)
        # Not sooner: reading comes first, and a running bar would garble its own progress line.
        bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
