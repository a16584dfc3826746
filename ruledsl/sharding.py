"""Running a function over the shards of an input on threads, processes or a Dask cluster.

Results come back in order and only a few are in hand at a time, so the output is that of one
process and memory stays flat.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import Literal, NamedTuple, TypeVar

from ruledsl.cluster import cluster_pool
from ruledsl.errors import RuledslError
from ruledsl.pools import Pool, process_pool, thread_pool

T = TypeVar("T")
R = TypeVar("R")

# How long a cluster may be without workers, as while they restart, or its scheduler without an answer.
PATIENCE_SECONDS = 30

# "local" work is not worth sending to a cluster. "arrays" releases the GIL, and "python" holds it.
Work = Literal["local", "arrays", "python"]


class _WorkerSettings(NamedTuple):
    """What the enclosing `workers` block asked for."""

    jobs: int | None = None
    cluster: Pool | None = None


_SETTINGS = ContextVar("workers", default=_WorkerSettings())  # noqa: B039


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Within this block, use `jobs` local cores, or the Dask cluster at `scheduler`.

    More than one job parses raw text in new processes, so a script needs a `__main__` guard.
    """
    if jobs is not None and jobs < 1:
        raise RuledslError("the number of jobs must be 1 or more")
    with ExitStack() as stack:
        cluster = stack.enter_context(cluster_pool(scheduler, PATIENCE_SECONDS)) if scheduler else None
        stack.callback(_SETTINGS.reset, _SETTINGS.set(_WorkerSettings(jobs, cluster)))
        yield


def _choose_pool(work: Work, stack: ExitStack) -> Pool | None:
    jobs, cluster = _SETTINGS.get()
    if cluster and work != "local":
        return cluster
    if jobs == 1 or (work == "python" and jobs is None):
        return None
    return process_pool(jobs, stack) if work == "python" and jobs else thread_pool(stack)


@contextmanager
def _reporting_deaths() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        raise RuledslError("a worker process died", hint="if memory ran out, use fewer --jobs") from None


def _until_failure(items: Iterable[T], failures: list[RuledslError]) -> Iterator[T]:
    try:
        yield from items
    except RuledslError as error:
        failures.append(error)  # Raised last, since a shard in progress may have an earlier error.


def map_shards(
    function: Callable[[T], R],
    shards: Iterable[T],
    work: Work,
    known: Callable[[T], R | None] = lambda shard: None,
) -> Iterator[tuple[T, R]]:
    """Each shard with its result. `known` may give a result without the work being done.

    Shards are drawn in the caller's thread, so that Ctrl-C can stop a wait for input.
    """
    failures: list[RuledslError] = []
    source = _until_failure(shards, failures)
    # Starting local workers takes longer than one shard of array work, or two of parsing.
    first = list(islice(source, few := 3 if work == "python" else 2))
    small = len(first) < few and not _SETTINGS.get().cluster
    source = chain(iter(first), source)
    del first
    pending: deque[tuple[T, Future[R]]] = deque()

    def oldest() -> tuple[T, R]:
        shard, future = pending.popleft()
        return shard, pool.result(future) if pool else future.result()

    with _reporting_deaths(), ExitStack() as stack:
        pool = None if small else _choose_pool(work, stack)
        for shard in source:
            result = known(shard)
            if pool and result is None:
                pending.append((shard, pool.submit(function, shard)))
            else:
                pending.append((shard, Future()))
                pending[-1][1].set_result(function(shard) if result is None else result)
            if not pool or len(pending) > pool.size:
                yield oldest()
        while pending:
            yield oldest()
    if failures:
        raise failures[0]
