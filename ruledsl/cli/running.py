"""What every command that reads a corpus gets: its flags, a choice of workers, and a line of progress."""

from __future__ import annotations

import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, get_args

from typer import Option

from ruledsl import activity
from ruledsl.cli.options import Flags, flags_of
from ruledsl.corpus.options import ReadOptions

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
_WORKER_FLAGS = [
    Parameter("jobs", Parameter.KEYWORD_ONLY, default=None, annotation=Jobs),
    Parameter("scheduler", Parameter.KEYWORD_ONLY, default=None, annotation=Scheduler),
]


class _StatusLine:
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


class _StatusClearingStream:
    """A terminal's output stream that takes the status line away before anything is written."""

    def __init__(self, stream: Any, status: _StatusLine) -> None:
        self._stream, self._status = stream, status

    def write(self, data: Any) -> Any:
        self._status.show("")
        written = self._stream.write(data)
        self._stream.flush()
        return written

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._stream, name)
        return _StatusClearingStream(value, self._status) if name == "buffer" else value


@contextmanager
def _running(jobs: int | None, scheduler: str | None) -> Iterator[None]:
    """Run a block on the chosen workers, under a line of progress."""
    from ruledsl.sharding import workers

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    status = _StatusLine()
    token = activity.LISTENER.set(status if sys.stderr.isatty() else None)
    try:
        output: Any = _StatusClearingStream(sys.stdout, status) if sys.stdout.isatty() else sys.stdout
        with workers(jobs or min(cores, MOST_DEFAULT_JOBS), scheduler), redirect_stdout(output):
            yield
    finally:
        status.show("")
        activity.LISTENER.reset(token)


def with_shared_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Spell a command's parameter of an options type out as flags, which Typer reads from the signature.

    A command that has such a parameter, or `model`, reads text, so it also gets `--jobs` and `--scheduler`.
    """
    declared = signature(command, eval_str=True).parameters
    name = next((name for name, each in declared.items() if is_dataclass(_type_of(each)[0])), None)
    if name is None and "model" not in declared:
        return command
    parameters = [*(_spelled_out(declared, name) if name else declared.values()), *_WORKER_FLAGS]

    @wraps(command)
    def wrapped(*, jobs: int | None, scheduler: str | None, **arguments: Any) -> None:
        with _running(jobs, scheduler):
            if name:
                from ruledsl.api.options import options_of, read_options

                kind, _ = _type_of(declared[name])
                given = {flag: arguments.pop(flag) for flag in arguments.keys() - declared.keys()}
                arguments[name] = read_options(given) if kind is ReadOptions else options_of(kind, given)
            command(**arguments)

    keywords = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in parameters]
    wrapped.__signature__ = Signature(keywords)  # type: ignore[attr-defined]
    wrapped.__annotations__ = {each.name: each.annotation for each in keywords}
    return wrapped


def _type_of(parameter: Parameter) -> tuple[Any, Flags]:
    arguments = get_args(parameter.annotation)
    if arguments and isinstance(arguments[-1], Flags):
        return arguments[0], arguments[-1]
    return parameter.annotation, Flags()


def _spelled_out(declared: Mapping[str, Parameter], name: str) -> list[Parameter]:
    """The parameters with flags in place of the one of this name. The reading flags come last."""
    kind, adjusted = _type_of(declared[name])
    following: dict[str, list[Parameter]] = {each: [] for each in declared}
    anchor = name
    for flag in flags_of(kind).values():
        if adjusted.moved and flag.name == adjusted.moved[0]:
            anchor = adjusted.moved[1]
        if flag.name not in adjusted.without:
            following[[*declared][-1] if flag.name in flags_of(ReadOptions) else anchor].append(flag)
    return [each for key, own in declared.items() for each in (own, *following[key]) if each.name != name]
