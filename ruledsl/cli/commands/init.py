"""`ruledsl init`."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument

from ruledsl.api.starting import init, next_commands


def command(
    folder: Annotated[Path, Argument(metavar="DIR", help="It is made if it does not exist.")],
) -> None:
    """Start a project with rules and labelled sentences.

    No file is ever overwritten.

    Example: ruledsl init my-project
    """
    names = ", ".join(path.name for path in init(folder))
    print(f"Made {names} in {folder}. Next:\n")
    if folder.resolve() != Path.cwd():
        print(f"cd {shlex.quote('./' * str(folder).startswith('-') + str(folder))}\n")
    print(next_commands(), end="")
