"""How games of Battleship are written in a run folder, and read back."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from battlebayes.arena import Run
from battlebayes.game.duel import Duel
from battlebayes.game.fleet import Fleet
from battlebayes.game.move import Move
from battlebayes.game.rules import SINGLE, Rules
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
    fields = MOVE_FIELDS[game] if rules.turn == SINGLE else {"turn": "number", **MOVE_FIELDS[game]}
    return {"game": game, "rules": rules.to_dict(), "move_fields": fields}


def game_record(duel: Duel) -> dict[str, Any]:
    """For each seat, the fleet that it hid and the shots that it fired, with rounds where turns vary."""
    moves = [list(map(_texts_by_shot(duel.rules).__getitem__, target.moves)) for target in duel.targets]
    record = {"shots": [len(own) for own in moves], "fleets": [fleet.to_dict() for fleet in duel.fleets]}
    if duel.rules.turn == SINGLE:
        return {**record, "moves": moves}
    numbered = [list(map("{} {}".format, *own)) for own in zip(duel.rounds, moves, strict=True)]
    return {**record, "turns": [max(rounds, default=0) for rounds in duel.rounds], "moves": numbered}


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
            texts = self.record["moves"][seat]
            if self.rules.turn != SINGLE:
                texts = [text.partition(" ")[2] for text in texts]
            return tuple(map(_shots_by_text(self.rules).__getitem__, texts))

    def rounds(self, seat: int) -> list[int]:
        """Under classic rules, the round of each of one seat's shots, counted from 1."""
        with parsing(self.where, "game"):
            texts = self.record["moves"][seat]
            if self.rules.turn == SINGLE:
                return list(range(1, len(texts) + 1))
            return [int(text.partition(" ")[0]) for text in texts]

    def log(self) -> list[Entry]:
        """Every move of both seats, in the order played."""
        if self.rules.points:
            entries = self._shared_actions()
        else:
            entries = [
                Entry(turn, seat, move)
                for seat in (0, 1)
                for turn, move in zip(self.rounds(seat), self.shots(seat), strict=True)
            ]
        return sorted(entries, key=lambda entry: entry[:2])

    def _shared_actions(self) -> list[Entry]:
        entries = []
        with parsing(self.where, "game"):
            for seat, moves in enumerate(self.record["moves"]):
                for text in moves:
                    turn, action, cell, cost, percent, result, ship = (*text.split(" ", 6), *[""] * 6)[:7]
                    if cell:
                        move = Move.parse(self.rules, cell, result, ship, action, cost, percent)
                        entries.append(Entry(int(turn), seat, move))
        return entries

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
