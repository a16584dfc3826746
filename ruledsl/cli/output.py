"""What the commands share in presenting results."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from ruledsl.errors import RuledslError
from ruledsl.language.program import bundled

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


def refuse_overwrite(output: Path | None, inputs: Iterable[object]) -> None:
    """Stop before a result replaces one of the files that it is made from."""
    if output and os.path.isfile(output):  # noqa: PTH113 (it never raises)
        for name in map(str, inputs):
            given = Path("/dev/stdin") if name == "-" else bundled().get(name, Path(name))
            # A folder may reach the file through a link.
            for file in chain(
                [given], (Path(top, each) for top, _, names in os.walk(given) for each in names)
            ):
                with suppress(OSError, ValueError):
                    if output.samefile(file):
                        raise RuledslError(
                            "the output file is also an input", output, hint="choose another name"
                        )


@contextmanager
def progress(description: str) -> Iterator[Callable[[float, float | None], None]]:
    """Give a function of (done, total) that drives a bar on a terminal, and does nothing elsewhere."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
