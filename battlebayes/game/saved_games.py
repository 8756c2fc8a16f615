"""How a game of Battleship is written in a run folder, and read back."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from battlebayes.arena import Run
from battlebayes.errors import InputError
from battlebayes.files import PathLike, parsing
from battlebayes.game.fleet import Fleet
from battlebayes.game.referee import Move
from battlebayes.game.rules import Rules

GAME = "battleship"


def game_record(fleets: Sequence[Fleet], moves: Sequence[Sequence[Move]]) -> dict[str, Any]:
    """For each seat, the fleet that it hid and the shots that it fired."""
    rules = fleets[0].rules
    return {
        "shots": [len(own) for own in moves],
        "fleets": [fleet.to_dict() for fleet in fleets],
        "moves": [[move.text(rules) for move in own] for own in moves],
    }


class Side(NamedTuple):
    """One player's half of a saved game."""

    rules: Rules
    where: str
    record: dict[str, Any]
    seat: int

    def fleet(self) -> Fleet:
        with parsing(self.where, "game"):
            return Fleet.from_dict(self.rules, self.record["fleets"][self.seat])

    def incoming(self) -> tuple[Move, ...]:
        with parsing(self.where, "game"):
            return tuple(
                Move.parse(self.rules, *text.split(" ", 2)) for text in self.record["moves"][1 - self.seat]
            )


class SavedRun(Run):
    """A run folder that holds games of Battleship."""

    def __init__(self, path: PathLike) -> None:
        super().__init__(path)
        with parsing(self.path, "run"):
            if self.settings["game"] != GAME:
                raise InputError(f"holds games of {self.settings['game']}, not of Battleship")
            self.rules = Rules.from_dict(self.settings["rules"])

    def sides(self, player: str | None = None) -> Iterator[Side]:
        for where, record in self.records():
            for seat, name in enumerate(record["players"]):
                if player in (None, name):
                    yield Side(self.rules, where, record, seat)
