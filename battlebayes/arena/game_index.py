"""Finding one game in a games file of any length, which may still be growing."""

import re
import threading
from array import array
from collections import defaultdict
from functools import partial
from itertools import chain
from pathlib import Path

from battlebayes.arena import store
from battlebayes.arena.game import Record, key_of

_NUMBERS = re.compile(rb'\{"match":(\d+),"game":(\d+),')
_reading = threading.Lock()
"""A server's threads share an index. The lock is not the index's own, so that a run can be pickled."""


class GameIndex:
    """Reads only as far as it must, and no line twice. It keeps 24 bytes a game."""

    def __init__(self, folder: Path) -> None:
        self._path, self._size, self._lines = folder / store.GAMES, 0, 0
        self._places: dict[int, array[int]] = defaultdict(partial(array, "q"))
        """By match: the number, offset and line of one game after another."""

    def find(self, match: int, game: int) -> tuple[str, Record] | None:
        """The game, with its file and line."""
        with _reading:
            place = self._known(match, game) or self._read_on(match, game)
        if place is None:
            return None
        with self._path.open("rb") as lines:
            lines.seek(place[0])
            where = f"{self._path}, line {place[1]}"
            return where, store.parse_game(where, lines.readline())

    def _known(self, match: int, game: int) -> tuple[int, int] | None:
        places = self._places.get(match, array("q"))
        # A match's games come in order, unless someone has edited the file.
        for start in chain([3 * game], range(0, len(places), 3)):
            if 0 <= start < len(places) and places[start] == game:
                return places[start + 1], places[start + 2]
        return None

    def _read_on(self, match: int, game: int) -> tuple[int, int] | None:
        for where, line in store.whole_lines(self._path.parent, self._size, self._lines):
            place, numbers = (self._size, self._lines + 1), _numbers(where, line)
            self._size, self._lines = self._size + len(line), self._lines + 1
            if numbers:
                self._places[numbers[0]].extend((numbers[1], *place))
            if numbers == (match, game):
                return place
        return None


def _numbers(where: str, line: bytes) -> tuple[int, int] | None:
    """The line's match and game. Only one that was not written by the arena has to be parsed."""
    if found := _NUMBERS.match(line):
        return int(found[1]), int(found[2])
    return None if line.isspace() else key_of(store.parse_game(where, line))
