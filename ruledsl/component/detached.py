"""An engine in a process of its own. After a fork, as with `n_process`, Polars would hang.

`multiprocessing` is no help: it would run the user's script again, which need not guard against that.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from ruledsl.compiler.program import Program
from ruledsl.component.engine import Batch, Engine
from ruledsl.corpus.corpus import COLUMNS
from ruledsl.corpus.tokens import ATTRIBUTES
from ruledsl.errors import RuledslError

if TYPE_CHECKING:
    from ruledsl.component.triples import Stored

_STRINGS = [*range(len(COLUMNS)), *map(ATTRIBUTES.index, ("ENT_KB_ID", "ENT_ID"))]


class DetachedEngine:
    """Works as an `Engine`. Its process ends when this one does."""

    def __init__(self, program: Program, labels: frozenset[str], parser: str, min_confidence: float) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self._settings, self._lock = pickle.dumps((program, labels, parser, min_confidence)), Lock()

    def __call__(self, batch: Batch) -> list[list[Stored]]:
        values, _, store = batch.tokens
        strings: Any = {key: store[key] for key in np.unique(values[:, _STRINGS]).tolist()}
        message = pickle.dumps(batch._replace(tokens=batch.tokens._replace(strings=strings)))
        with self._lock:
            self._process.stdin.write(self._settings + message)
            self._process.stdin.flush()
            self._settings = b""
            answer: list[list[Stored]] | RuledslError = pickle.load(self._process.stdout)
        if isinstance(answer, RuledslError):
            raise answer
        return answer


def _serve() -> None:
    settings, engine = pickle.load(sys.stdin.buffer), None
    while True:
        batch = pickle.load(sys.stdin.buffer)
        try:
            engine = engine or Engine(*settings)
            answer: object = engine(batch)
        except RuledslError as error:
            answer = error
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        _serve()
