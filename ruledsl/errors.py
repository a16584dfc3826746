"""The errors that a user can cause. Any other exception is a bug."""

from __future__ import annotations

from collections.abc import Sequence

# Control characters but tab and line feed.
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(9), *range(11, 32), *range(127, 160))}


def harmless(message: object) -> str:
    """A message with its control characters escaped, so that quoted input can't drive a terminal."""
    return str(message).translate(_CONTROLS)


class RuledslError(Exception):
    """Bad input or usage, with the place and the fix where they are known."""

    def __init__(
        self, message: str, file: object = None, line: int | None = None, hint: str | None = None
    ) -> None:
        super().__init__(message, file, line, hint)
        self.message = message
        self.file = None if file is None else str(file)
        self.line = line
        self.hint = hint

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        text = f"{place}: {self.message}" if place else self.message
        return harmless(f"{text}\n  hint: {self.hint}" if self.hint else text)


class LimitError(RuledslError):
    """Input past one of the stated limits."""


class RuledslWarning(UserWarning):
    """Something that probably makes a result differ from what the user meant."""


def abridged(items: Sequence[str], most: int) -> list[str]:
    """A list as a message shows it.

    >>> abridged(["a", "b", "c"], 2)
    ['a', 'b', 'and 1 more']
    """
    return [*items[:most], f"and {len(items) - most:,} more"] if len(items) > most else list(items)
