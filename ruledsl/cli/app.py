"""The `ruledsl` program: finds the command, runs it, and turns failures into exit statuses."""

from __future__ import annotations

import gc
import io
import os
import pkgutil
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Annotated

import typer

from ruledsl import __version__
from ruledsl.cli import commands
from ruledsl.cli.completion import after_colon
from ruledsl.cli.interrupts import stop_on_signals
from ruledsl.cli.output import BAD_INPUT, INTERRUPTED, print_error
from ruledsl.cli.running import with_shared_flags
from ruledsl.errors import RuledslError, RuledslWarning, harmless
from ruledsl.files import os_errors


def _version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"ruledsl {__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Extract triples from text with rules over dependency parses, and learn which rules earn their place."""


def _application(arguments: Sequence[str]) -> typer.Typer:
    # Plain help, because importing Rich's would double the start-up time.
    app = typer.Typer(
        callback=_program,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    # A trailing underscore lets a module stand for a command that is a Python keyword.
    modules = {module.name.rstrip("_"): module.name for module in pkgutil.iter_modules(commands.__path__)}
    for name in [arguments[0]] if arguments and arguments[0] in modules else modules:
        app.command(name)(with_shared_flags(import_module(f"{commands.__name__}.{modules[name]}").command))
    return app


@contextmanager
def _plain_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("default", RuledslWarning)
        warnings.showwarning = lambda message, *_, **__: typer.echo(
            harmless(message if ": warning[" in str(message) else f"warning: {message}"), err=True
        )
        yield


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    try:
        # Every other file is read and written under its own name.
        with _plain_warnings(), os_errors("standard output"):
            try:
                _application(arguments)(list(arguments), prog_name="ruledsl")
            except SystemExit as stop:
                return int(stop.code or 0)
            finally:
                # Also after a failure: Polars flushes this buffer too, and loses the number of its error.
                if not sys.stdout.closed:  # The language server closes it.
                    sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return 1
    except RuledslError as error:
        print_error(error)
        return BAD_INPUT
    except MemoryError:
        typer.echo(
            "error: out of memory\n  hint: use --jobs 1, less input, or rules that match less", err=True
        )
        return BAD_INPUT
    return 0


def main() -> None:
    if (names := after_colon()) is not None:
        print(*names, sep="\n")
        return
    # Idle BLAS threads only slow the start: nothing here multiplies large matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    stop_on_signals()
    # Importing makes many lasting objects, which the collector would scan again and again, and at exit.
    gc.set_threshold(200_000)
    if sys.stdout is None:
        sys.exit("error: standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Results are UTF-8 in any locale, but a terminal gets what it can show.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    status = run(sys.argv[1:])
    with suppress(OSError):  # It has been reported, and would be again at exit.
        sys.stdout.close()
    gc.freeze()
    sys.exit(status)
