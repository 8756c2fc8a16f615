"""Our players as bots in OpenSpiel's `battleship`.

A bot reads nothing but its own information-state string, in which `/h_1_0` is a ship that it placed,
`/shot_2_3:H` its shot with Water, Hit or Sunk, and `/oppshot_0_4` a shot at it. OpenSpiel numbers a shot by
its cell, and a placement as we do, after the shots.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from battlebayes.game import Fleet, Move, Referee, Rules
from battlebayes.players import make_player
from battlebayes.priors import FleetPrior
from battlebayes.support.errors import InputError
from battlebayes.support.extras import require

if TYPE_CHECKING:
    import pyspiel
else:
    pyspiel = require("pyspiel", "openspiel")

RESULTS = {"W": "miss", "H": "hit", "S": "sunk"}


def load_game(**parameters: Any) -> Any:
    """OpenSpiel's game, played until a fleet is sunk."""
    cells = parameters.get("board_width", 10) * parameters.get("board_height", 10)
    return pyspiel.load_game("battleship", {"num_shots": cells, "allow_repeated_shots": False, **parameters})


def rules_of(game: Any) -> Rules:
    """The ships are named `ship1`, `ship2` and so on, in the order that they are placed."""
    if game.get_type().short_name != "battleship":
        raise InputError(f"our players play battleship, not {game.get_type().short_name}")
    parameters = game.get_parameters()
    lengths = re.findall(r"\d+", parameters["ship_sizes"])
    ships = {f"ship{number}": int(length) for number, length in enumerate(lengths, start=1)}
    return Rules(
        rows=parameters["board_height"], cols=parameters["board_width"], ships=ships, feedback="sunk-unnamed"
    )


class Bot(pyspiel.Bot):
    """`player` is a name such as `greedy` or `bayes+cold`. One that learns does so from game to game."""

    def __init__(
        self, game: Any, player: str = "greedy", *, seed: int = 0, prior: FleetPrior | None = None
    ) -> None:
        pyspiel.Bot.__init__(self)
        self.rules, self.rng = rules_of(game), np.random.default_rng(seed)
        self.shooter, self.hider = make_player(player, self.rules, prior)
        self._seen: str | None = None
        self._observed = 0

    def restart(self) -> None:
        if self._seen is not None and self._observed:
            self.shooter.finish(None)
            referee = Referee(Fleet(self.rules, self._placed(self._seen)))
            incoming = (self._cell(*at) for at in re.findall(r"/oppshot_(\d+)_(\d+)", self._seen))
            for cell in dict.fromkeys(incoming):
                referee.shoot(cell)
            self.hider.finish(referee.moves)
        self._seen = None

    def restart_at(self, state: Any) -> None:
        self.restart()

    def inform_action(self, state: Any, player_id: int, action: int) -> None:
        """The other player's actions include where it hides its ships, so they are not looked at."""

    def step(self, state: Any) -> int:
        seen = state.information_state_string(state.current_player()).partition(" ")[2]
        if self._seen is None or not seen.startswith(self._seen) or seen == self._seen:
            self.restart()
            self._fleet, self._observed = self.hider.hide(self.rng), 0
            self.shooter.start(self.rng)
        self._seen, legal = seen, state.legal_actions()
        if (ship := len(self._placed(seen))) < len(self.rules.ships):
            action = self.rules.cells + self._fleet.layout[ship]
            # It may not fit, if others placed the first ships.
            return action if action in legal else int(self.rng.choice(legal))
        shots: dict[int, str] = {}
        for row, col, result in re.findall(r"/shot_(\d+)_(\d+):(\w)", seen):
            shots.setdefault(self._cell(row, col), RESULTS[result])
        for cell, result in list(shots.items())[self._observed :]:
            self.shooter.observe(Move(cell, result))
        self._observed = len(shots)
        while (cell := self.shooter.shoot()) in shots:  # In a game joined late, not every shot was its own.
            pass
        return cell

    def _cell(self, row: str, col: str) -> int:
        return int(row) * self.rules.cols + int(col)

    def _placed(self, seen: str) -> list[int]:
        places = re.findall(r"/([hv])_(\d+)_(\d+)", seen)
        return [self._cell(row, col) + self.rules.cells * (way == "v") for way, row, col in places]
