"""A Dask cluster as a pool of workers, with clear errors when it fails."""

from __future__ import annotations

import logging
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.extras import require
from ruledsl.pools import Pool

T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 10


class _Cluster:
    """A Dask client that gives up once the workers are gone, where Dask itself would wait for ever."""

    def __init__(self, client: Any, address: str, patience: float) -> None:
        self._client, self._address, self._patience = client, address, patience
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
            counts = self._client.sync(self._client.scheduler.ncores, callback_timeout=self._patience)
        return sum(counts.values())

    def await_workers(self, problem: str) -> None:
        deadline = time.monotonic() + self._patience
        if not self.threads():
            message = f"{self._address}: {problem}; waiting {self._patience} seconds for one"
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
def cluster_pool(address: str, patience: float) -> Iterator[Pool]:
    """The workers of the scheduler at `address`. It waits `patience` seconds for a worker or an answer."""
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
        cluster = _Cluster(client, address, patience)
        cluster.await_workers("this scheduler has no workers")
        try:
            yield Pool(cluster.submit, 2 * cluster.threads(), cluster.result)
        except (distributed.KilledWorker, CancelledError) as error:
            raise RuledslError(f"the cluster could not finish the job: {error}", address) from None


def _close(client: Any) -> None:
    with suppress(OSError):  # A scheduler that does not answer has been reported.
        client.close()
