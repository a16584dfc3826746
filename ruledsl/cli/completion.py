"""Completing `std:` names in a shell. Typer completes commands and options, and the shell file names."""

from __future__ import annotations

import os


def rule_sets(incomplete: str) -> list[str]:
    """None until `std` is typed, since any answer keeps the shell from offering files."""
    from ruledsl.compiler.loading import bundled

    return [name for name in bundled() if incomplete.startswith("std") and name.startswith(incomplete)]


def after_colon() -> list[str] | None:
    """The answer if bash asks for the rest of `std:NAME`, which it splits into three words."""
    if os.environ.get("_RULEDSL_COMPLETE") != "complete_bash":
        return None
    words = [*os.environ["COMP_WORDS"].split(), ""][: int(os.environ["COMP_CWORD"]) + 1]
    for typed in (words[-2:], words[-3:]):
        if typed[:2] == ["std", ":"] and typed[2:] != [""]:
            return [name.partition(":")[2] for name in rule_sets("".join(typed))]
    return None
