"""Running tasks on several cores or machines, with results that do not depend on how many."""

import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError
from threadpoolctl import ThreadpoolController

from battlebayes.support.errors import InputError, whole_number
from battlebayes.support.extras import require

Result = TypeVar("Result")
MAX_JOBS = 256
CONNECT_SECONDS, CLUSTER_JOBS = 10, 16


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
    return _results(work, tasks, jobs, client, "generator")


def as_finished(
    work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]], jobs: int, client: Any = None
) -> Iterator[Result]:
    return _results(work, tasks, jobs, client, "generator_unordered")


def stop_if_abandoned() -> None:
    """Dask cannot stop a running task whose client has left, so a long one has to look for itself."""
    if distributed := sys.modules.get("distributed"):
        with suppress(ValueError, AttributeError, KeyError):  # Not in a Dask task.
            worker = distributed.get_worker()
            if worker.state.tasks[worker.get_current_task()].state == "cancelled":
                raise CancelledError


def _results(
    work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]], jobs: int, client: Any, order: str
) -> Iterator[Result]:
    lost: tuple[type[BaseException], ...] = (TerminatedWorkerError,)
    if client is None:
        config = parallel_config("loky", initializer=_die_with, initargs=(os.getpid(),))
    else:
        config = parallel_config("dask", client=client)
        lost = (CancelledError, require("distributed", "cluster").KilledWorker)
        # joblib sizes a cluster once, though more workers may join, and stays at home if it finds just one.
        jobs = max(sum(client.nthreads().values()), CLUSTER_JOBS)
    with config as chosen:
        if client is not None:
            chosen["backend"].effective_n_jobs = lambda _: jobs
        parallel = Parallel(jobs, return_as=order, batch_size=1, max_nbytes=None)
    # The arguments stay in a tuple, or Dask would store the large ones on a worker, and lose them with it.
    results = parallel(delayed(_alone)(work, tuple(task)) for task in tasks)
    try:
        while (result := next(results, _END)) is not _END:
            yield result
    except lost:
        cause = "the cluster, or too many of its workers, went away"
        raise ChildProcessError(
            cause if client else "a worker was killed, perhaps for lack of memory"
        ) from None
    finally:
        with warnings.catch_warnings(action="ignore"):  # After Ctrl-C, joblib would scold about wasted tasks.
            results.close()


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


_END: Any = object()
_one_task = threading.RLock()
_thread_pools = cache(ThreadpoolController)
