"""Running a function over the shards of an input on threads, processes or a Dask cluster.

Results come back in order and only a few are in hand at a time, so the output is that of one
process and memory stays flat.
"""

from __future__ import annotations

import gc
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import Literal, NamedTuple, TypeVar

from ruledsl.errors import RuledslError
from ruledsl.extras import require

T = TypeVar("T")
R = TypeVar("R")

# Each thread holds a batch in memory, and the interpreter's lock leaves little for more to gain.
THREADS = 2
CONNECT_SECONDS = 10
# A model is many lasting objects, which the collector would otherwise scan again and again.
COLLECT_EVERY = 50_000

# "local" work is not worth sending anywhere; "arrays" releases the interpreter's lock; "python" holds it.
Work = Literal["local", "arrays", "python"]


class _Pool(NamedTuple):
    executor: Executor
    size: int


class _Settings(NamedTuple):
    jobs: int | None = None
    cluster: _Pool | None = None


_SETTINGS = ContextVar("workers", default=_Settings())  # noqa: B039


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Within this block, use `jobs` local cores, or the Dask cluster at `scheduler`.

    More than one job parses raw text in new processes, so a script needs a `__main__` guard.
    """
    if jobs is not None and jobs < 1:
        raise RuledslError("the number of jobs must be 1 or more")
    with ExitStack() as stack:
        token = _SETTINGS.set(
            _Settings(jobs, stack.enter_context(_cluster(scheduler)) if scheduler else None)
        )
        stack.callback(_SETTINGS.reset, token)
        yield


@contextmanager
def _cluster(address: str) -> Iterator[_Pool]:
    distributed, dask = require("distributed", "cluster"), require("dask", "cluster")
    # Shards are sent with their tasks on purpose: the workers need not see the files.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            hint = "start one with `dask scheduler`, and give its address, such as tcp://127.0.0.1:8786"
            raise RuledslError("no Dask scheduler answers here", address, hint=hint) from None
        with client:
            try:
                client.wait_for_workers(1, timeout=3 * CONNECT_SECONDS)
            except TimeoutError:
                hint = f"start some with `dask worker {address}`"
                raise RuledslError("this scheduler has no workers", address, hint=hint) from None
            try:
                yield _Pool(client.get_executor(pure=False), 2 * sum(client.nthreads().values()))
            except (distributed.KilledWorker, CancelledError) as error:
                raise RuledslError(f"the cluster could not finish the job: {error}", address) from None


def _serve_parent() -> None:
    """Leave Ctrl-C to the parent, and don't outlive it."""
    from multiprocessing import parent_process

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    gc.set_threshold(COLLECT_EVERY)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _pool(work: Work, stack: ExitStack) -> _Pool | None:
    jobs, cluster = _SETTINGS.get()
    if cluster and work != "local":
        return cluster
    if jobs == 1 or (work == "python" and jobs is None):
        return None
    if work == "python" and jobs:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        # Polars' threads don't survive a fork.
        pool = _Pool(ProcessPoolExecutor(jobs, get_context("spawn"), _serve_parent), 2 * jobs)
    else:
        pool = _Pool(ThreadPoolExecutor(THREADS), THREADS)
    stack.callback(pool.executor.shutdown, cancel_futures=True)
    return pool


def _until_failure(items: Iterable[T], failures: list[RuledslError]) -> Iterator[T]:
    try:
        yield from items
    except RuledslError as error:
        failures.append(error)  # It waits, since an earlier shard may hold an earlier fault.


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
    # Starting local workers costs more than one shard of arrays, or two of parsing.
    first = list(islice(source, few := 3 if work == "python" else 2))
    small = len(first) < few and not _SETTINGS.get().cluster
    source = chain(iter(first), source)
    del first
    pending: deque[tuple[T, Future[R]]] = deque()

    def oldest() -> tuple[T, R]:
        shard, future = pending.popleft()
        try:
            return shard, future.result()
        except BrokenExecutor:
            raise RuledslError("a worker process died", hint="if memory ran out, use fewer --jobs") from None

    with ExitStack() as stack:
        pool = None if small else _pool(work, stack)
        for shard in source:
            result = known(shard)
            if pool and result is None:
                pending.append((shard, pool.executor.submit(function, shard)))
            else:
                pending.append((shard, Future()))
                pending[-1][1].set_result(function(shard) if result is None else result)
            if not pool or len(pending) > pool.size:
                yield oldest()
        while pending:
            yield oldest()
    if failures:
        raise failures[0]
