"""Whether a fleet fits on its board at all: a backtracking search on bit masks."""

from collections.abc import Iterator, Sequence

from battlebayes.support.errors import InputError

MAX_STEPS = 60_000
"""About a tenth of a second. A fleet that needs more is too crowded to be hidden at random."""


def require_room(rows: int, cols: int, touching: str, lengths: Sequence[int]) -> None:
    """Raise InputError unless the ships can be laid out."""
    board = f"a {rows}x{cols} board with touching = {touching!r}"
    # Ships that never touch are rectangles one cell wider and longer, on a board that is too.
    margin = int(touching == "never")
    area = sum((length + margin) * (1 + margin) for length in lengths)
    search = _Search(rows, cols, touching, lengths)
    if area <= (rows + margin) * (cols + margin) and search.fits():
        return
    if search.steps > MAX_STEPS:
        raise InputError(f"found no way to fit the fleet on {board}; it is too crowded to play")
    raise InputError(f"the fleet cannot fit on {board}")


class _Search:
    def __init__(self, rows: int, cols: int, touching: str, lengths: Sequence[int]) -> None:
        self.stride = cols + 1  # A spare column stops shifts from wrapping to the next row.
        self.board = sum(((1 << cols) - 1) << (row * self.stride) for row in range(rows))
        self.touching = touching
        self.lengths = sorted(lengths, reverse=True)
        self.dead_ends: set[tuple[int, int]] = set()
        self.steps = 0

    def fits(self) -> bool:
        return self._complete(0, self.board)

    def _complete(self, placed: int, free: int) -> bool:
        if placed == len(self.lengths):
            return True
        if (placed, free) in self.dead_ends or free.bit_count() < sum(self.lengths[placed:]):
            return False
        for hull in self._hulls(self.lengths[placed], free):
            self.steps += 1
            if self.steps > MAX_STEPS:
                return False
            if self._complete(placed + 1, free & ~self._with_margin(hull)):
                return True
        self.dead_ends.add((placed, free))
        return False

    def _hulls(self, length: int, free: int) -> Iterator[int]:
        for step in (1, self.stride):
            shape = sum(1 << (offset * step) for offset in range(length))
            starts = free
            for offset in range(length):
                starts &= free >> (offset * step)
            while starts:
                lowest = starts & -starts
                starts ^= lowest
                yield shape * lowest

    def _with_margin(self, hull: int) -> int:
        if self.touching == "allowed":
            return hull
        wide = hull | hull << 1 | hull >> 1
        tall = wide if self.touching == "never" else hull
        return wide | tall << self.stride | tall >> self.stride
