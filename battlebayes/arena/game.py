"""What the arena needs of a game, and what more a game may offer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

if TYPE_CHECKING:
    import numpy as np

    from battlebayes.arena.bots.process import BotProcess

Record = dict[str, Any]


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

    def play(self, players: Sequence[Any], seed: np.random.SeedSequence) -> Record:
        """Play one game, in which `players[0]` moves first, drawing all chance from `seed`.

        Return JSON with `winner`: 0, 1, or None for a draw. Other keys are saved with it.
        """


@runtime_checkable
class Recalls(Protocol):
    """Without this, a resumed run brings its learners up to date by playing their saved games again."""

    def recall(self, players: Sequence[Any], seed: np.random.SeedSequence, record: Record) -> None:
        """Leave the players as `play` left them when it returned `record`."""


@runtime_checkable
class HostsBots(Protocol):
    """A game that outside bots can play."""

    interpreter: str
    """`module:Class` of what turns the game's lines into calls on a Python bot; see `host`."""
    sparring_partner: str
    """A quick built-in player for `check`."""

    def prepare_for_bots(self) -> None:
        """Do once what a bot has no time for, such as compiling."""

    def remarks(self, records: Sequence[Record], name: str) -> list[str]:
        """For `check`: what looks like a mistake in this player's games, though the rules allow it."""

    def greeting(self) -> list[str]:
        """The lines that tell a new process the rules."""

    def seat(self, process: BotProcess) -> Any:
        """A player that asks `process` for its moves. `play` may catch its Fault and return what it has."""
