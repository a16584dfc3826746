"""Pools of local threads and processes that Ctrl-C stops promptly."""

from __future__ import annotations

import _thread
import atexit
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
R = TypeVar("R")

# Each thread holds a batch in memory, and the GIL leaves little for more threads to gain.
THREADS = 2
# A spaCy model is many long-lived objects, which the garbage collector would otherwise scan again and again.
GC_THRESHOLD = 50_000


def _result(future: Future[R]) -> R:
    """A future's result, polled: with Polars' SIGINT handler, Ctrl-C can't end one long wait."""
    while not future.done():
        wait([future], timeout=0.05)
    return future.result()


class Pool(NamedTuple):
    """Workers that take tasks: threads, processes or a Dask cluster."""

    submit: Callable[..., Future[Any]]
    size: int  # how many tasks to keep submitted
    result: Callable[[Future[Any]], Any] = _result


def thread_pool(stack: ExitStack) -> Pool:
    """A pool of threads that is shut down with `stack`."""
    threads = ThreadPoolExecutor(THREADS)
    stack.callback(threads.shutdown, cancel_futures=True)
    return Pool(threads.submit, THREADS)


# A worker process's state.
_BUSY, _CANCELLED = threading.Event(), threading.Event()


def _start_worker(worker_end: Connection) -> None:
    """Set a worker process up to ignore Ctrl-C, stop when the parent closes the pipe, and exit with it."""
    from multiprocessing import parent_process

    def watch() -> None:
        with suppress(OSError):
            worker_end.poll(None)
        _CANCELLED.set()
        _thread.interrupt_main()
        if parent := parent_process():
            parent.join()
            os._exit(1)

    def interrupt(*_: object) -> None:
        # Between tasks, an exception could leave half a result in the pool's pipe.
        if _BUSY.is_set() and _CANCELLED.is_set():
            raise KeyboardInterrupt

    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # The parent waits for this process to end.
    signal.signal(signal.SIGINT, interrupt)
    threading.Thread(target=watch, daemon=True).start()


def _run_task(function: Callable[[T], R], shard: T) -> R | None:
    try:
        _BUSY.set()
        return None if _CANCELLED.is_set() else function(shard)
    finally:
        _BUSY.clear()


def _block_interrupts() -> None:
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def process_pool(jobs: int, stack: ExitStack) -> Pool:
    """A pool of `jobs` new processes that is shut down with `stack`."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # Polars' threads don't survive a fork.
    context = get_context("spawn")
    worker_end, parent_end = map(stack.enter_context, context.Pipe(duplex=False))
    processes = ProcessPoolExecutor(jobs, context, _start_worker, (worker_end,))
    stack.callback(processes.shutdown, cancel_futures=True)
    # Submitting starts the processes, so it is done on a thread that blocks SIGINT. They inherit its
    # signal mask, and Ctrl-C interrupts neither their start nor their imports.
    starter = stack.enter_context(ThreadPoolExecutor(1, initializer=_block_interrupts))
    stack.callback(parent_end.close)

    def submit(function: Callable[[T], R], shard: T) -> Future[Any]:
        return _result(starter.submit(lambda: processes.submit(_run_task, function, shard)))

    return Pool(submit, 2 * jobs)
