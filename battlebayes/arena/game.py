"""What the arena needs of a game."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np


class Game(Protocol):
    """A game and its players are sent to worker processes, so they must pickle."""

    def settings(self) -> dict[str, Any]:
        """JSON for `run.json`: the game's name under `game`, and whatever else shapes the play."""

    def player(self, spec: str) -> Any:
        """A new player, as a user names it. It plays one match. Raise InputError for an unknown one."""

    def learns(self, player: Any) -> bool:
        """Whether the player carries anything from game to game. If not, a match's games run side by side."""

    def prepare(self, players: Sequence[Any]) -> None:
        """Do once, before workers start, what each would otherwise repeat, such as compiling."""

    def play(self, players: Sequence[Any], seed: np.random.SeedSequence) -> dict[str, Any]:
        """Play one game, in which `players[0]` moves first, drawing all chance from `seed`.

        Return JSON with `winner`: 0, 1, or None for a draw. Other keys are saved with it.
        """
