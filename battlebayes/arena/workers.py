"""Running tasks on several cores or machines, with results that do not depend on how many."""

import os
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import cache
from typing import Any, TypeVar

import cloudpickle
from joblib import Parallel, cpu_count, delayed, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError
from threadpoolctl import ThreadpoolController

from battlebayes.arena import cluster, user_code
from battlebayes.support.errors import InputError, whole_number

Result = TypeVar("Result")
MAX_JOBS = 256


def job_count(jobs: int | None) -> int:
    """None and -1 mean one job for each core."""
    if jobs is None or jobs == -1:
        return int(cpu_count())
    return whole_number("jobs", jobs, 1, MAX_JOBS)


def in_order(
    work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]], jobs: int, client: Any = None
) -> Iterator[Result]:
    """Yield each task's result as soon as it and all before it are done. `client` is a Dask cluster's."""
    return _results(work, tasks, jobs, client, ordered=True)


def as_finished(
    work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]], jobs: int, client: Any = None
) -> Iterator[Result]:
    return _results(work, tasks, jobs, client, ordered=False)


def _results(
    work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]], jobs: int, client: Any, ordered: bool
) -> Iterator[Result]:
    if client is None and jobs == 1:
        yield from (_alone(work, task) for task in tasks)
        return
    parcels = (_pack(work, task) for task in tasks)
    if client is None:
        results: Iterator[bytes] = _on_cores(parcels, jobs, ordered)
    else:
        results = cluster.results(client, _do_packed, parcels, ordered)
    for result in results:
        yield pickle.loads(result)


def _on_cores(parcels: Iterable[bytes], jobs: int, ordered: bool) -> Generator[bytes, None, None]:
    order = "generator" if ordered else "generator_unordered"
    with parallel_config("loky", initializer=_die_with, initargs=(os.getpid(),)):
        parallel = Parallel(jobs, return_as=order, batch_size=1, max_nbytes=None)
    results = parallel(map(delayed(_do_packed), parcels))
    try:
        while result := next(results, None):  # `yield from` would close them before the warnings are off.
            yield result
    except TerminatedWorkerError:
        raise ChildProcessError("a worker was killed, perhaps for lack of memory") from None
    finally:
        with warnings.catch_warnings(action="ignore"):  # After Ctrl-C, joblib would scold about wasted tasks.
            results.close()


def _pack(work: Callable[..., Any], arguments: tuple[Any, ...]) -> bytes:
    """With the user's files that it refers to, which a worker must import before it can read the task."""
    task = _pickled((work, arguments))
    files = {name: path for name, path in user_code.IMPORTED.items() if name.encode() in task}
    return pickle.dumps((files, task))


def _do_packed(parcel: bytes) -> bytes:
    files, task = pickle.loads(parcel)
    with _one_task:
        user_code.import_again(files)
        return _pickled(_alone(*pickle.loads(task)))


def _pickled(value: object) -> bytes:
    try:
        return bytes(cloudpickle.dumps(value))
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"the game or a player cannot be sent to a worker ({error}); use --jobs 1") from None


def _alone(work: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    """Threads change the order of a sum, and a last digit can change a shot. Tasks also share caches."""
    with _one_task, _thread_pools().limit(limits=1), user_code.blamed():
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
