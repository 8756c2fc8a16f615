"""Running tasks on several cores or machines, with results that do not depend on how many."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import ThreadpoolController

from battlebayes.errors import InputError, whole_number
from battlebayes.extras import require

Result = TypeVar("Result")
MAX_JOBS = 256
CONNECT_SECONDS = 10


def job_count(jobs: int | None) -> int:
    """None and -1 mean one job for each core."""
    if jobs is None or jobs == -1:
        return int(cpu_count())
    return whole_number("jobs", jobs, 1, MAX_JOBS)


@contextmanager
def cluster(scheduler: str | None) -> Iterator[Any]:
    """A Dask client for `in_order`, or None without an address."""
    if scheduler is None:
        yield None
        return
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {scheduler} has no workers") from None
        yield client


def in_order(
    work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]], jobs: int, client: Any = None
) -> Iterator[Result]:
    """Yield each task's result as soon as it and all before it are done."""
    if client is None:
        backend = parallel_config("loky", initializer=_die_with, initargs=(os.getpid(),))
    else:
        # With one job joblib would stay at home, however far away the cluster is.
        backend, jobs = parallel_config("dask", client=client), -1
    with backend:
        parallel = Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None)
    # The arguments stay in a tuple, or Dask would store the large ones on a worker, and lose them with it.
    return parallel(delayed(_alone)(work, tuple(task)) for task in tasks)


def _alone(work: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    """Threads change the order of a sum, and a last digit can change a shot. Tasks also share caches."""
    with _one_task, _thread_pools().limit(limits=1):
        return work(*arguments)


def _die_with(parent: int) -> None:
    """A worker would otherwise play on after `kill -9`, and keep its bots alive."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


_one_task = threading.RLock()
_thread_pools = cache(ThreadpoolController)
