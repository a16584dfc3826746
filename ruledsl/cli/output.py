"""What the commands share in presenting results."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

FINDINGS = 1
BAD_INPUT = 2


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False))


def figure(value: float | None, digits: int = 3) -> str:
    """A number for a table, with a dash where it is undefined."""
    return "-" if value is None else f"{value:.{digits}f}"


def table(rows: Sequence[Sequence[object]], align: str, indent: str = "") -> str:
    """Rows in columns; `align` has `<` or `>` for each column. Nothing is ever cut off.

    >>> print(table([("rule", "F1"), ("svo", 0.5)], "<>"))
    rule   F1
    svo   0.5
    """
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        indent + "  ".join(f"{c:{a}{w}}" for c, a, w in zip(row, align, widths, strict=True)).rstrip()
        for row in cells
    )


@contextmanager
def progress(description: str) -> Iterator[Callable[[float, float | None], None]]:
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
