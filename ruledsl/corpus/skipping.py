"""What happens to malformed sentences and lines."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import NoReturn

from ruledsl.errors import RuledslError, RuledslWarning

# Told of each malformed line. If it returns, the reader goes on without that line.
OnFault = Callable[[RuledslError], None]


class Invalid:
    """Raises the first fault, or with `--skip-invalid` counts them all for one warning."""

    def __init__(self, skip: bool, unit: str = "sentence") -> None:
        self.skip = skip
        self.unit = unit  # what is left out and counted
        self.count = 0
        self.first: RuledslError | None = None

    def add(self, error: RuledslError, count: int = 1) -> None:
        if not self.skip:
            hint = "; ".join(filter(None, [error.hint, f"--skip-invalid leaves out such {self.unit}s"]))
            raise type(error)(error.message, error.file, error.line, hint) from None
        self.count += count
        self.first = self.first or error

    def warn(self) -> None:
        if self.first:
            fault = RuledslError(self.first.message, self.first.file, self.first.line)
            which = f"{self.unit}:" if self.count == 1 else f"{self.unit}s; the first:"
            warnings.warn(f"skipped {self.count:,} invalid {which} {fault}", RuledslWarning, stacklevel=2)


def refuse(error: RuledslError) -> NoReturn:
    """Stands for `Invalid.add` where nothing may be left out."""
    raise error from None
