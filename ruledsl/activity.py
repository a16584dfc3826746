"""Progress callbacks, through which long work tells a front end how far it has got."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar

# Called with how much of a job is done, and its total where that is known.
Progress = Callable[[float, float | None], None]

# Called with "parsed" or "read" and a further number of words, and with "done" when an input ends.
LISTENER: ContextVar[Callable[[str, int], None] | None] = ContextVar("listener", default=None)


def report(event: str, words: int = 0) -> None:
    if listener := LISTENER.get():
        listener(event, words)
