"""Keeping an output from replacing an input."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from ruledsl.errors import RuledslError
from ruledsl.files import StrPath, os_errors

if TYPE_CHECKING:
    from ruledsl.compiler.program import Program


def files_of(program: Program) -> list[str]:
    return [*(file.source.name for file in program.files), *(file for _, file in program.loaded.dictionaries)]


def refuse_overwrite(output: Path | None, inputs: Iterable[object]) -> None:
    """Stop before a result replaces one of the files that it is made from."""
    if output and os.path.isfile(output):  # noqa: PTH113 (it never raises)
        from ruledsl.compiler.loading import bundled  # Lark is too slow an import for `--help`.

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


def check_writable(report: StrPath) -> None:
    """Stop before any work is done if a report's page could not be written."""
    path = Path(report)
    with os_errors(report):
        if path.is_dir():
            raise RuledslError("this is a folder", report, hint="name a file, as in --report report.html")
        if not path.exists() or path.is_file():
            TemporaryFile(dir=path.resolve().parent).close()


def check_report(report: StrPath | None, inputs: Iterable[object]) -> None:
    """As `check_writable`. Also stop if the page would replace an input, or a file that is no web page."""
    if report is None:
        return
    check_writable(report)
    path = Path(report)
    files = (each for each in inputs if isinstance(each, str | os.PathLike) and not Path(each).is_dir())
    refuse_overwrite(path, files)
    # With its own name forgotten, --report takes that of the corpus that follows it.
    if path.suffix.lower() not in (".html", ".htm") and path.is_file() and path.stat().st_size:
        hint = "give it a name that ends in .html"
        raise RuledslError("the report would replace a file that is not a web page", path, hint=hint)
