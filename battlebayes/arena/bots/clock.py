"""A bot's clock. It runs on processor time, so that a busy machine costs a bot nothing.

An answer that passes the time limit draws on a reserve, which each game fills anew. Before that it draws on a
warm-up allowance, which a process gets once, for importing and compiling. A bot that waits instead of working
uses no processor time, so the wall clock is kept as a backstop.
"""

RESERVE = 4
"""Time limits, for the slow answers of one game."""
WARM_UP_SECONDS = 10.0
"""Enough to import a large library and compile a few kernels."""
WARM_UP_ANSWERS = 4
"""Starting up and the first slow answers. A bot that is slow all the time gets no further."""
SLOWDOWN = 20
"""The backstop lets a busy machine stretch the processor time by this much."""
TRUSTED_TIMEOUTS = 3
"""A hang takes long to find out. After this many in a row a bot gets only twice what it has ever needed."""
LEAST_PATIENCE = 1.0
"""Seconds. Even a quick bot may wait this long for its turn on a processor."""


class Clock:
    """One bot's time over a match. `used` and `waited` are those of the answer in hand, in seconds."""

    def __init__(self, limit: float) -> None:
        self.limit, self.used, self.waited = limit, 0.0, 0.0
        self.timeouts_in_a_row, self._most_used, self._most_waited = 0, 0.0, 0.0
        self._reserve = self._patience = 0.0
        self.begin_process()

    def begin_process(self) -> None:
        self._warm_up, self._warm_up_answers = WARM_UP_SECONDS, WARM_UP_ANSWERS
        self._fill()

    def begin_game(self) -> None:
        self._fill()
        if self.timeouts_in_a_row >= TRUSTED_TIMEOUTS:
            self._warm_up, self._reserve = 0.0, min(2 * self._most_used, self._warm_up + self._reserve)
            self._patience = min(self.limit + max(2 * self._most_waited, LEAST_PATIENCE), self._patience)

    def _fill(self) -> None:
        self._reserve = RESERVE * self.limit
        self._patience = self.limit + self._reserve + WARM_UP_SECONDS

    def overdue(self) -> str:
        """Which limit the answer in hand has passed, in words, or nothing."""
        if self.used > self.limit + self._reserve + self._warm_up:
            return f"within {self.limit:.3g} s of processor time and its reserve"
        if self.waited > self._patience + SLOWDOWN * self.used:
            return f"after {self._patience:.3g} s of waiting"
        return ""

    def charge(self) -> None:
        """The answer has come in time."""
        if (over := self.used - self.limit) > 0:
            covered = min(over, self._warm_up)
            self._reserve -= over - covered
            self._warm_up_answers -= 1
            self._warm_up = self._warm_up - covered if self._warm_up_answers > 0 else 0.0
        self._most_used = max(self._most_used, self.used)
        self._most_waited = max(self._most_waited, self.waited)
        self.used = self.waited = 0.0
