"""What happens to malformed sentences."""

from __future__ import annotations

import warnings

from ruledsl.errors import RuledslError, RuledslWarning


class Invalid:
    """Raises the first fault, or with `--skip-invalid` counts them all for one warning."""

    def __init__(self, skip: bool) -> None:
        self.skip = skip
        self.count = 0
        self.first: RuledslError | None = None

    def add(self, error: RuledslError, count: int = 1) -> None:
        if not self.skip:
            hint = "; ".join(filter(None, [error.hint, "--skip-invalid leaves out such sentences"]))
            raise type(error)(error.message, error.file, error.line, hint) from None
        self.count += count
        self.first = self.first or error

    def warn(self) -> None:
        if self.first:
            fault = RuledslError(self.first.message, self.first.file, self.first.line)
            which = "sentence:" if self.count == 1 else "sentences; the first:"
            warnings.warn(f"skipped {self.count:,} invalid {which} {fault}", RuledslWarning, stacklevel=2)
