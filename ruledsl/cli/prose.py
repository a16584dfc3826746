"""Sentences and figures as the statistical commands print them."""

from __future__ import annotations

import shutil
import sys
from textwrap import fill

from ruledsl.cli.output import figure

WIDTH = 100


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


def counted(count: float, noun: str) -> str:
    """
    >>> counted(1, "rule"), counted(1200, "rule"), counted(2.25, "triple")
    ('1 rule', '1,200 rules', '2.2 triples')
    """
    return f"{count:,.{0 if count == int(count) else 1}f} {noun}{'s' * (count != 1)}"


def p_value(p: float | None, digits: int = 4) -> str:
    return f"<{figure(10**-digits, digits)}" if p is not None and p < 10**-digits else figure(p, digits)
