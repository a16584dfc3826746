"""Sentences, figures and tables as plain text."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Sequence
from math import ceil
from textwrap import fill

from ruledsl.render.text.bidi import isolated, lead

WIDTH = 100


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
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    indent = indent or lead("".join(row[0] for row in cells))

    def padded(cell: str, side: str, width: int) -> str:
        text, gap = isolated(cell), " " * (width - _width(cell))
        return text + gap if side == "<" else gap + text

    return "\n".join(indent + "  ".join(map(padded, row, align, widths)).rstrip() for row in cells)


def _width(text: str) -> int:
    """In a terminal's columns, of which a Chinese character takes two."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def line_width() -> int:
    return max(shutil.get_terminal_size().columns, 40) if sys.stdout.isatty() else WIDTH


def wrap(text: str, indent: str = "", hanging: str = "") -> str:
    return fill(
        text,
        min(WIDTH, line_width()),
        initial_indent=indent,
        subsequent_indent=indent + hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )


def metric_name(metric: str) -> str:
    return {"ratio": "performance ratio", "f1": "F1"}.get(metric, metric)


def counted(count: float, noun: str, plural: str = "s") -> str:
    """
    >>> counted(1, "rule"), counted(1200, "rule"), counted(2.25, "triple")
    ('1 rule', '1,200 rules', '2.2 triples')
    """
    return f"{count:,.{0 if count == int(count) else 1}f} {noun}{plural * (count != 1)}"


def p_value(p: float | None, digits: int = 4, bound: bool = False) -> str:
    """With `bound`, p is the least that sampling could give, and the true value is below it.

    >>> p_value(0.0054, 3), p_value(0.0054, 3, bound=True), p_value(0.00002)
    ('0.005', '<0.006', '<0.0001')
    """
    if p is None or not (p < 10**-digits or (bound and p < 1)):
        return figure(p, digits)
    return f"<{figure(max(ceil(round(p * 10**digits, 6)), 1) / 10**digits, digits)}"
