"""Telling the games that chance did not affect, which are no new evidence.

Equal records alone do not tell: a small game of chance has few. But players that chance does not move
repeat their games in the same order for ever, so their match ends in a cycle. It counts once
it has been seen twice, and fills the later half of the match.
"""

from collections import deque

LONGEST_CYCLE = 100


class CycleWatch:
    """Takes a digest of each round of a match, in order."""

    def __init__(self) -> None:
        self._recent: deque[int] = deque(maxlen=LONGEST_CYCLE)
        self._streaks: dict[int, int] = {}
        """By period: how many of the last rounds each equal the round that far before."""
        self._rounds = 0

    def add(self, digest: int | None) -> None:
        """None is a round that says nothing either way, such as one with a forfeit."""
        if digest is None:
            if self._streaks:
                self._recent.appendleft(self._recent[max(self._streaks, key=self._streaks.__getitem__) - 1])
            return
        self._streaks = {
            period: self._streaks.get(period, 0) + 1
            for period, earlier in enumerate(self._recent if digest in self._recent else (), start=1)
            if earlier == digest
        }
        self._recent.appendleft(digest)
        self._rounds += 1

    @property
    def repeated(self) -> int:
        """The rounds that replay a cycle. One that is not seen twice and for half the match is coincidence.

        >>> watch = CycleWatch()
        >>> for digest in [9, 1, 1, 2, 1, 1, 2, 1, 1, 2]:
        ...     watch.add(digest)
        >>> watch.repeated
        6
        """
        cycles = (
            streak
            for period, streak in self._streaks.items()
            if streak >= period and 2 * (streak + period) >= self._rounds
        )
        return max(cycles, default=0)
