"""A column that few runs read, and that is cheap to keep unread."""

from __future__ import annotations

from collections.abc import Callable

from ruledsl.corpus.columns import Column, Encoded


class DeferredColumn(Column):
    """It is not encoded just to free memory. `detach` lets go of what input it can do without."""

    def __init__(self, make: Callable[[], Encoded], detach: Callable[[], None] = lambda: None) -> None:
        super().__init__(make)
        self._detach = detach

    def encode_now(self) -> None:
        self._detach()
