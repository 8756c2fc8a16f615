"""How games of Battleship are written in a run folder, and read back."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from battlebayes.arena import Run
from battlebayes.game.fleet import Fleet
from battlebayes.game.move import Move
from battlebayes.game.rules import Rules
from battlebayes.game.shared_board import Entry, SharedReferee
from battlebayes.support.errors import InputError
from battlebayes.support.files import PathLike, parsing

CLASSIC, SHARED = "battleship", "battleship 471"
MOVE_FIELDS = {
    CLASSIC: {"cell": "text", "result": "text", "ship": "text"},
    SHARED: {
        "turn": "number",
        "action": "text",
        "cell": "text",
        "cost": "number",
        "percent": "number",
        "result": "text",
        "ship": "text",
    },
}


class _Memo(dict[Any, Any]):
    """A run repeats a few hundred moves without end, and a plain lookup is the fastest way to convert one."""

    def __init__(self, convert: Callable[[Any], Any]) -> None:
        self.convert = convert

    def __missing__(self, key: Any) -> Any:
        return self.setdefault(key, self.convert(key))


@lru_cache(maxsize=8)
def _texts_by_shot(rules: Rules) -> _Memo:
    return _Memo(lambda move: move.text(rules))


@lru_cache(maxsize=8)
def _shots_by_text(rules: Rules) -> _Memo:
    return _Memo(lambda text: Move.parse(rules, *text.split(" ", 2)))


def run_settings(rules: Rules) -> dict[str, Any]:
    game = SHARED if rules.points else CLASSIC
    return {"game": game, "rules": rules.to_dict(), "move_fields": MOVE_FIELDS[game]}


def game_record(fleets: Sequence[Fleet], moves: Sequence[Sequence[Move]]) -> dict[str, Any]:
    """For each seat, the fleet that it hid and the shots that it fired."""
    rules = fleets[0].rules
    return {
        "shots": [len(own) for own in moves],
        "fleets": [fleet.to_dict() for fleet in fleets],
        "moves": [list(map(_texts_by_shot(rules).__getitem__, own)) for own in moves],
    }


def shared_record(
    fleet: Fleet, referee: SharedReferee, beliefs: Sequence[np.ndarray | None]
) -> dict[str, Any]:
    """The one fleet, and for each seat its score, its actions and its final belief."""
    moves: list[list[str]] = [[] for _ in beliefs]
    for turn, seat, move in referee.log:
        cell = fleet.rules.cell_names[move.cell] if 0 <= move.cell < fleet.rules.cells else None
        values = turn, move.action, cell, move.cost, move.percent, move.result, move.ship
        moves[seat].append(" ".join("" if value is None else str(value) for value in values).rstrip())
    return {
        "score": referee.scores,
        "shots": [
            sum(entry.move.fired for entry in referee.log if entry.seat == seat) for seat in range(len(moves))
        ],
        "sunk": referee.sunk,
        "fleet": fleet.to_dict(),
        "moves": moves,
        "beliefs": [None if belief is None else belief.round(3).tolist() for belief in beliefs],
    }


class SavedGame(NamedTuple):
    rules: Rules
    where: str
    record: dict[str, Any]

    def fleet(self, seat: int = 0) -> Fleet:
        with parsing(self.where, "game"):
            return Fleet.from_dict(
                self.rules, self.record["fleet"] if self.rules.points else self.record["fleets"][seat]
            )

    def shots(self, seat: int) -> tuple[Move, ...]:
        """Under classic rules, what one seat fired."""
        with parsing(self.where, "game"):
            return tuple(map(_shots_by_text(self.rules).__getitem__, self.record["moves"][seat]))

    def log(self) -> list[Entry]:
        """Under 471, every action on the board, in order."""
        entries = []
        with parsing(self.where, "game"):
            for seat, moves in enumerate(self.record["moves"]):
                for text in moves:
                    turn, action, cell, cost, percent, result, ship = (*text.split(" ", 6), *[""] * 6)[:7]
                    if cell:
                        move = Move.parse(self.rules, cell, result, ship, action, cost, percent)
                        entries.append(Entry(int(turn), seat, move))
        return sorted(entries, key=lambda entry: entry[:2])

    def belief(self, seat: int) -> np.ndarray | None:
        with parsing(self.where, "game"):
            saved = self.record["beliefs"][seat]
            return None if saved is None else np.array(saved, dtype=float).reshape(self.rules.cells)


class SavedRun(Run):
    """A run folder that holds games of Battleship."""

    def __init__(self, path: PathLike) -> None:
        super().__init__(path)
        with parsing(self.path, "run"):
            if self.settings["game"] not in MOVE_FIELDS:
                raise InputError(f"holds games of {self.settings['game']}, not of Battleship")
            self.rules = Rules.from_dict(self.settings["rules"])

    def saved_games(self, player: str | None = None) -> Iterator[tuple[SavedGame, list[int]]]:
        """Each game that `player` played with its seat, or every game with both seats."""
        for where, record in self.records():
            seats = [seat for seat, name in enumerate(record["players"]) if player in (None, name)]
            if seats and ("moves" in record or not record.get("forfeit")):  # Else it never began.
                yield SavedGame(self.rules, where, record), seats
