"""Importing optional dependencies."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from ruledsl.errors import RuledslError


def require(module: str, extra: str) -> Any:
    """Import a module that one of the package's extras installs, or say how to get it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        hint = f'in a clone of ruledsl, run: pip install ".[{extra}]"'
        raise RuledslError(f"this needs the package `{error.name}`", hint=hint) from None
