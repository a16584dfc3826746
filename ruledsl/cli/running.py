"""What every command that reads a corpus gets: its flags, a choice of workers, and a line of progress."""

from __future__ import annotations

import inspect
import os
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from functools import wraps
from typing import Annotated, Any

from typer import Option

from ruledsl import activity
from ruledsl.cli.options import READING, READING_FLAGS

# Each process that parses holds a model, so many cores are used only on request.
MOST_DEFAULT_JOBS = 4

Jobs = Annotated[
    int | None,
    Option(
        "--jobs",
        "-j",
        min=1,
        metavar="N",
        help=f"Local cores to use; by default all, up to {MOST_DEFAULT_JOBS}.",
    ),
]
Scheduler = Annotated[str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")]


class _Status:
    """A count of words on the terminal's last line, once the work has taken a second."""

    def __init__(self) -> None:
        self.start = time.monotonic()
        self.words: Counter[str] = Counter()
        self.shown = False

    def __call__(self, event: str, words: int) -> None:
        self.words[event] += words
        seconds, total = time.monotonic() - self.start, max(self.words.values())
        if event == "done":
            self.show("")
        elif seconds > 1:
            self.show(f"{total:,} words, {total / seconds:,.0f} a second")

    def show(self, text: str) -> None:
        if text or self.shown:
            print(f"\x1b[K{text}", end="\r", file=sys.stderr, flush=True)
        self.shown = bool(text)


class _Yielding:
    """A terminal's output stream that takes the status line away before anything is written."""

    def __init__(self, stream: Any, status: _Status) -> None:
        self._stream, self._status = stream, status

    def write(self, data: Any) -> Any:
        self._status.show("")
        written = self._stream.write(data)
        self._stream.flush()
        return written

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._stream, name)
        return _Yielding(value, self._status) if name == "buffer" else value


def with_shared_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Spell a command's `reading` out as flags, and add `--jobs` and `--scheduler` if it reads text."""
    signature = inspect.signature(command, eval_str=True)
    if signature.parameters.keys().isdisjoint({"reading", "model"}):
        return command
    flags = READING_FLAGS if "reading" in signature.parameters else {}

    @wraps(command)
    def wrapped(*, jobs: int | None, scheduler: str | None, **arguments: Any) -> None:
        from ruledsl.sharding import workers

        if flags:
            arguments["reading"] = replace(READING, **{name: arguments.pop(name) for name in flags})
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        status = _Status()
        token = activity.LISTENER.set(status if sys.stderr.isatty() else None)
        try:
            output: Any = _Yielding(sys.stdout, status) if sys.stdout.isatty() else sys.stdout
            with workers(jobs or min(cores, MOST_DEFAULT_JOBS), scheduler), redirect_stdout(output):
                command(**arguments)
        finally:
            status.show("")
            activity.LISTENER.reset(token)

    added = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=getattr(READING, name, None), annotation=kind
        )
        for name, kind in {**flags, "jobs": Jobs, "scheduler": Scheduler}.items()
    ]
    parameters = [*(each for each in signature.parameters.values() if each.name != "reading"), *added]
    wrapped.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    wrapped.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapped
