"""Tasks on a Dask cluster. joblib's backend is not used: it waits for ever for a task that Dask gave up."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from typing import Any

from battlebayes.support.errors import InputError
from battlebayes.support.extras import require

CONNECT_SECONDS = 10
DESERTED_SECONDS = 20
"""How long a cluster may have no worker, which is enough for a nanny to restart one."""
LOOK_SECONDS = 1
TASKS_A_THREAD = 2
MOST_WAITING = 1000
"""Finished tasks that the cluster holds until those before them are done."""


@contextmanager
def connected(scheduler: str | None) -> Iterator[Any]:
    """A Dask client, or None without an address."""
    if scheduler is None:
        yield None
        return
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with ExitStack() as stack:
        stack.callback(_close_quietly, client)
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {scheduler} has no workers") from None
        yield client


def _close_quietly(client: Any) -> None:
    """A client that has lost its scheduler logs a traceback as it closes."""
    logger = logging.getLogger("distributed.client")
    before, logger.disabled = logger.disabled, True
    try:
        client.close()
    finally:
        logger.disabled = before


def results(
    client: Any, work: Callable[[bytes], bytes], tasks: Iterable[bytes], ordered: bool
) -> Iterator[bytes]:
    """Raises ChildProcessError, with the cause, as soon as the cluster cannot finish."""
    killed = require("distributed", "cluster").KilledWorker
    unsent, news, watch = iter(tasks), threading.Event(), _Watch(client)
    futures: list[Any] = []
    while True:
        running = sum(not future.done() for future in futures)
        room = min(TASKS_A_THREAD * watch.threads() - running, MOST_WAITING - len(futures) + running)
        for task in islice(unsent, max(room, not futures)):
            futures.append(client.submit(work, task, pure=False))
            futures[-1].add_done_callback(lambda _: news.set())
        if not futures:
            return
        news.clear()
        ready = [future for future in (futures[:1] if ordered else futures) if future.done()]
        if not ready:
            news.wait(LOOK_SECONDS)
            continue
        try:
            result = ready[0].result(timeout=DESERTED_SECONDS)
        except killed as error:
            raise ChildProcessError(
                f"one batch killed its worker {error.allowed_failures + 1} times, perhaps for lack of memory"
            ) from None
        except CancelledError:
            raise ChildProcessError("the Dask scheduler went away, or cancelled the work") from None
        except TimeoutError:
            if ready[0].status == "error":
                raise
            continue  # The result was lost with its worker, and is being made again.
        futures.remove(ready[0])
        yield result


def stop_if_abandoned() -> None:
    """Dask cannot stop a running task whose client has left, so a long one has to look for itself."""
    if distributed := sys.modules.get("distributed"):
        with suppress(ValueError, AttributeError, KeyError):  # Not in a Dask task.
            worker = distributed.get_worker()
            if worker.state.tasks[worker.get_current_task()].state == "cancelled":
                raise CancelledError


class _Watch:
    """Keeps count of the cluster's threads, as workers come and go."""

    def __init__(self, client: Any) -> None:
        self._client, self._threads = client, 0
        self._looked, self._staffed = -float("inf"), time.monotonic()

    def threads(self) -> int:
        if (now := time.monotonic()) - self._looked >= LOOK_SECONDS:
            try:
                if self._client.status != "running":
                    raise ConnectionError
                self._threads = sum(self._client.nthreads().values())
            except OSError:
                raise ChildProcessError("the Dask scheduler went away") from None
            self._looked, self._staffed = now, now if self._threads else self._staffed
            if now - self._staffed > DESERTED_SECONDS:
                raise ChildProcessError(f"the Dask cluster has had no worker for {DESERTED_SECONDS} s")
        return self._threads
