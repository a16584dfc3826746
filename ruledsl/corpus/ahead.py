"""Working on the next batches while the caller uses this one."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from ruledsl.errors import RuledslError

T = TypeVar("T")
R = TypeVar("R")

_THREADS = 2  # NumPy and Polars release the interpreter's lock, but each thread holds a batch in memory.


def map_ahead(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """As `map`. Items are drawn in the caller's thread, so that Ctrl-C can stop a wait for input."""
    pending: deque[Future[R]] = deque()
    failure: RuledslError | None = None
    source = iter(items)
    with ThreadPoolExecutor(_THREADS) as pool:
        while True:
            try:
                pending.append(pool.submit(function, next(source)))
            except StopIteration:
                break
            except RuledslError as error:
                failure = error  # It waits, since an earlier batch may hold an earlier fault.
                break
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    if failure:
        raise failure
