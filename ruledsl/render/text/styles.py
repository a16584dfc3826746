"""Colour on a terminal, and users' text made safe for one."""

from __future__ import annotations

import os
import re
import sys

BOLD, DIM, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN = "1", "2", "31", "32", "33", "34", "35", "36"
# Control characters, line separators, and the marks that reorder a line. Both `re` and Polars read this.
CONTROLS = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


def coloured() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


def safe(text: str) -> str:
    return re.sub(CONTROLS, "\ufffd", text)


def escape(*styles: str) -> str:
    """The code that turns these styles on or, with none, turns all off."""
    return f"\x1b[{';'.join(styles)}m"


def paint(text: str, *styles: str) -> str:
    """Text that cannot drive a terminal, in these styles if there is one."""
    return escape(*styles) + safe(text) + escape() if text and any(styles) and coloured() else safe(text)


def as_written(triple: tuple[str, str, str]) -> str:
    """A triple as it stands after `gives`, ready to be pasted there."""
    from ruledsl.syntax.builder import quote  # `--help` imports this module, and needs no parser.

    return f"({', '.join(map(quote, triple))})"
