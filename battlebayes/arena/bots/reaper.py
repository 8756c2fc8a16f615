"""A small process that kills what bots leave behind, even when their arena has been killed outright.

Every bot carries a mark in its environment, which its children inherit. The reaper waits for its standard
input to close, as happens however the arena ends, and then kills each process with that mark.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

MARK = "BATTLEBAYES_BOT"
SWEEPS = 20


@contextmanager
def reaped() -> Iterator[dict[str, str]]:
    """Environment variables that doom a process when this block ends."""
    mark = os.urandom(16).hex()
    command = [sys.executable, "-P", "-m", "battlebayes.arena.bots.reaper", mark]
    reaper = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
    try:
        yield {MARK: mark}
    finally:
        reaper.communicate()


def _sweep(mark: str) -> bool:
    import psutil

    marked = [
        process
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get(MARK) == mark
    ]
    for process in marked:
        with suppress(psutil.Error):
            process.kill()
    return bool(marked)


if __name__ == "__main__":
    if os.fork():  # Leave the family: joblib stops a worker by killing all its descendants.
        os._exit(0)
    sys.stdin.buffer.read()
    for _ in range(SWEEPS):
        if not _sweep(sys.argv[1]):
            break
