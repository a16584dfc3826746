"""Keeping an output from replacing an input."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

from ruledsl.errors import RuledslError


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
