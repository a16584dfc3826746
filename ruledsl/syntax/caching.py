"""Keeping what is slow to build, and the same in every run, in the cache folder."""

from __future__ import annotations

import io
import pickle
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from ruledsl.files import cache_folder, read_cached, write_cached


class _PlainData(pickle.Unpickler):
    """A plain unpickler would run any code that is put in the file."""

    def __init__(self, data: bytes, classes: Collection[type]) -> None:
        super().__init__(io.BytesIO(data))
        self._classes = {(each.__module__, each.__name__): each for each in classes}

    def find_class(self, module: str, name: str) -> type:
        if (module, name) not in self._classes:
            raise pickle.UnpicklingError(name)
        return self._classes[module, name]


def recall(name: str, stamp: bytes, classes: Collection[type]) -> Any:
    """What was kept under this name and stamp, if it has no objects but those of `classes`; or else None."""
    if (data := read_cached(cache_folder() / name)) and data.startswith(stamp):
        with suppress(pickle.UnpicklingError):
            return _PlainData(data[len(stamp) :], classes).load()
    return None


def keep(name: str, stamp: bytes, pickled: bytes) -> None:
    write_cached(cache_folder() / name, stamp + pickled)
