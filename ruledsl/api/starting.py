"""Starting a project from the template in ruledsl/starter."""

from __future__ import annotations

import os
from importlib.resources import files
from pathlib import Path

from ruledsl.errors import RuledslError
from ruledsl.files import StrPath, os_errors, whole_file

_TEMPLATE = files("ruledsl") / "starter"


def init(folder: StrPath) -> list[Path]:
    """Make a small working project, and return its files. If any of them exists, nothing is written."""
    targets = {Path(folder, entry.name): entry for entry in _TEMPLATE.iterdir() if entry.is_file()}
    if taken := sorted(path.name for path in targets if os.path.lexists(path)):
        hint = "nothing was written; choose a new folder"
        raise RuledslError(f"this folder already has {', '.join(taken)}", folder, hint=hint)
    with os_errors(folder):
        if Path(folder).is_file():
            raise RuledslError("this is a file, not a folder", folder)
        Path(folder).mkdir(parents=True, exist_ok=True)
    for path, entry in targets.items():
        with whole_file(path) as stream:
            stream.write(entry.read_bytes())
    return sorted(targets)


def next_commands() -> str:
    """The commands in the project's README, with their comments."""
    return (_TEMPLATE / "README.md").read_text("utf-8").partition("```sh\n")[2].partition("```")[0]
