"""Running a function over the shards of an input on threads, processes or a Dask cluster.

Results come back in order and only a few are in hand at a time, so the output is that of one
process and memory stays flat.
"""

from __future__ import annotations

import _thread
import gc
import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.extras import require

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
R = TypeVar("R")

# Each thread holds a batch in memory, and the interpreter's lock leaves little for more to gain.
THREADS = 2
CONNECT_SECONDS = 10
# How long a cluster may be without workers, as while they restart, or its scheduler without an answer.
PATIENCE_SECONDS = 30
# A model is many lasting objects, which the collector would otherwise scan again and again.
COLLECT_EVERY = 50_000

# "local" work is not worth sending anywhere; "arrays" releases the interpreter's lock; "python" holds it.
Work = Literal["local", "arrays", "python"]


def _result(future: Future[R]) -> R:
    """Waits in steps: Polars sets SIGINT to resume system calls, so Ctrl-C can't end one long wait."""
    while not future.done():
        wait([future], timeout=0.05)
    return future.result()


class _Pool(NamedTuple):
    submit: Callable[..., Future[Any]]
    size: int
    result: Callable[[Future[Any]], Any] = _result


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


class _Cluster:
    """Tasks on a Dask cluster. Left to itself, Dask waits for ever once the workers are gone."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._executor = client.get_executor(pure=False)

    def _lost(self) -> RuledslError:
        hint = "start it again and repeat the command; text that was parsed is in the cache"
        return RuledslError("the Dask scheduler has stopped answering", self._address, hint=hint)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        if self._client.status != "running":
            raise self._lost()
        try:
            yield
        except Exception as error:
            # A client that is losing its connection fails in many ways.
            if isinstance(error, OSError) or self._client.status != "running":
                raise self._lost() from None
            raise

    def threads(self) -> int:
        with self._connected():
            counts = self._client.sync(self._client.scheduler.ncores, callback_timeout=PATIENCE_SECONDS)
        return sum(counts.values())

    def await_workers(self, problem: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        if not self.threads():
            message = f"{self._address}: {problem}; waiting {PATIENCE_SECONDS} seconds for one"
            warnings.warn(message, RuledslWarning, stacklevel=2)
        while not self.threads():
            if time.monotonic() > deadline:
                hint = f"start some with `dask worker {self._address}`"
                raise RuledslError(problem, self._address, hint=hint)
            time.sleep(0.2)

    def submit(self, function: Callable[[T], R], shard: T) -> Future[R]:
        with self._connected():
            future: Future[R] = self._executor.submit(function, shard)
        return future

    def result(self, future: Future[R]) -> R:
        while not wait([future], timeout=1).done:
            self.await_workers("every worker of this scheduler has gone")
        if future.cancelled():
            self.threads()  # A lost connection cancels every task.
        return future.result()


@contextmanager
def _cluster(address: str) -> Iterator[_Pool]:
    distributed, dask = require("distributed", "cluster"), require("dask", "cluster")
    with ExitStack() as stack:
        # Shards are sent with their tasks on purpose: the workers need not see the files.
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}))
        # Dask logs tracebacks for the failures that are reported here.
        log = logging.getLogger("distributed.client")
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL + 1)
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            hint = "start one with `dask scheduler`, and give its address, such as tcp://127.0.0.1:8786"
            raise RuledslError("no Dask scheduler answers here", address, hint=hint) from None
        stack.callback(_close, client)
        cluster = _Cluster(client, address)
        cluster.await_workers("this scheduler has no workers")
        try:
            yield _Pool(cluster.submit, 2 * cluster.threads(), cluster.result)
        except (distributed.KilledWorker, CancelledError) as error:
            raise RuledslError(f"the cluster could not finish the job: {error}", address) from None


def _close(client: Any) -> None:
    with suppress(OSError):  # A scheduler that does not answer has been reported.
        client.close()


# A worker process's state.
_BUSY, _UNWANTED = threading.Event(), threading.Event()


def _serve_parent(wanted: Connection) -> None:
    """Leave Ctrl-C to the parent, drop all work once it closes `wanted`, and don't outlive it."""
    from multiprocessing import parent_process

    def watch() -> None:
        with suppress(OSError):
            wanted.poll(None)
        _UNWANTED.set()
        _thread.interrupt_main()
        if parent := parent_process():
            parent.join()
            os._exit(1)

    def interrupt(*_: object) -> None:
        # Between tasks, an exception could leave half a result in the pool's pipe.
        if _BUSY.is_set() and _UNWANTED.is_set():
            raise KeyboardInterrupt

    gc.set_threshold(COLLECT_EVERY)
    signal.signal(signal.SIGINT, interrupt)
    threading.Thread(target=watch, daemon=True).start()


def _unless_unwanted(function: Callable[[T], R], shard: T) -> R | None:
    try:
        _BUSY.set()
        return None if _UNWANTED.is_set() else function(shard)
    finally:
        _BUSY.clear()


def _block_interrupts() -> None:
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _processes(jobs: int, stack: ExitStack) -> _Pool:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # Polars' threads don't survive a fork.
    context = get_context("spawn")
    wanted, wanting = map(stack.enter_context, context.Pipe(duplex=False))
    processes = ProcessPoolExecutor(jobs, context, _serve_parent, (wanted,))
    stack.callback(processes.shutdown, cancel_futures=True)
    # Submitting starts the processes. Ctrl-C can't cut that short on this thread, and they inherit
    # its mask, so it doesn't reach them while they import either.
    starter = stack.enter_context(ThreadPoolExecutor(1, initializer=_block_interrupts))
    stack.callback(wanting.close)

    def submit(function: Callable[[T], R], shard: T) -> Future[Any]:
        return _result(starter.submit(lambda: processes.submit(_unless_unwanted, function, shard)))

    return _Pool(submit, 2 * jobs)


def _pool(work: Work, stack: ExitStack) -> _Pool | None:
    jobs, cluster = _SETTINGS.get()
    if cluster and work != "local":
        return cluster
    if jobs == 1 or (work == "python" and jobs is None):
        return None
    if work == "python" and jobs:
        return _processes(jobs, stack)
    threads = ThreadPoolExecutor(THREADS)
    stack.callback(threads.shutdown, cancel_futures=True)
    return _Pool(threads.submit, THREADS)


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
        return shard, pool.result(future) if pool else future.result()

    with _reporting_deaths(), ExitStack() as stack:
        pool = None if small else _pool(work, stack)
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
