"""Running tasks on several cores with results that do not depend on how many."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import ThreadpoolController

from battlebayes.errors import whole_number

Result = TypeVar("Result")
MAX_JOBS = 256


def job_count(jobs: int | None) -> int:
    """None and -1 mean one job for each core."""
    if jobs is None or jobs == -1:
        return int(cpu_count())
    return whole_number("jobs", jobs, 1, MAX_JOBS)


def in_order(work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]], jobs: int) -> Iterator[Result]:
    """Yield each task's result as soon as it and all before it are done."""
    parallel = Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None)
    return parallel(delayed(_on_one_thread)(work, *task) for task in tasks)


def _on_one_thread(work: Callable[..., Result], *arguments: Any) -> Result:
    """Threads change the order of a sum, and a last digit can change a shot."""
    with _thread_pools().limit(limits=1):
        return work(*arguments)


_thread_pools = cache(ThreadpoolController)
