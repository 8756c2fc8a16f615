"""What the benchmarks share: timing on one core, parallel work, and Markdown tables."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from battlebayes.arena.workers import in_order, job_count
from battlebayes.belief.intervals import Estimate, mean_interval

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data" / "battleship"
PICTURES = ROOT / "docs" / "img"
SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
"""`python benchmarks/NAME.py 0.1` plays a tenth of the games."""


def scaled(count: int) -> int:
    return max(round(count * SCALE), 2)


def milliseconds(work: Callable[[], object], repeats: int) -> Estimate:
    """Processor time on one thread, after one call to warm up."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats + 1):
            start = time.process_time()
            work()
            times.append(1000 * (time.process_time() - start))
    return mean_interval(times[1:])


def on_all_cores(work: Callable[..., Any], tasks: Iterable[tuple[Any, ...]]) -> list[Any]:
    return list(in_order(work, tasks, job_count(None)))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """Of two independent estimates."""
    return Estimate(first.mean - second.mean, float(np.hypot(first.margin, second.margin)))


def reference_positions() -> list[dict[str, Any]]:
    if not SHARED.is_dir():
        print("Skipped: the reference data is not at ../shared/data\n")
        return []
    return json.loads((SHARED / "positions.json").read_text())


def show(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
