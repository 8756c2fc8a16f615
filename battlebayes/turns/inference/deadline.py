"""A backstop for work that is budgeted in steps, since some games' steps are very slow."""

import time


class Deadline:
    """So many seconds of processor time from now. A busy machine does not bring it nearer."""

    def __init__(self, seconds: float) -> None:
        self._end, self._not_before = time.process_time() + seconds, time.monotonic() + seconds

    def passed(self) -> bool:
        if time.monotonic() < self._not_before:  # This clock is far quicker to read.
            return False
        left = self._end - time.process_time()
        self._not_before = time.monotonic() + left
        return left <= 0
