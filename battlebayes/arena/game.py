"""What the arena needs of a game, and what more a game may offer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

from battlebayes.support.errors import one_of, whole_number

if TYPE_CHECKING:
    import numpy as np

    from battlebayes.arena.bots.process import BotProcess

Record = dict[str, Any]
SEATS = ("first", "second", "third", "fourth", "fifth", "sixth")


def key_of(record: Record) -> tuple[int, int]:
    return record["match"], record["game"]


class Game(Protocol):
    """A game and its players are sent to worker processes, so they must pickle."""

    def settings(self) -> dict[str, Any]:
        """JSON for `run.json`: the game's name under `game`, and whatever else shapes the play.

        `editions` numbers each built-in player whose play has changed, from 2, so that no run mixes two.
        """

    def player(self, spec: str) -> Any:
        """A new player, as a user names it. It plays one match. Raise InputError for an unknown one."""

    def learns(self, player: Any) -> bool:
        """Whether the player carries anything from game to game. If not, a match's games run side by side."""

    def prepare(self, players: Sequence[Any]) -> None:
        """Do once, before workers start, what each would otherwise repeat, such as compiling."""

    def play(self, players: Sequence[Any], seed: np.random.SeedSequence) -> Record:
        """Play one game with `players` in the order of their seats, drawing all chance from `seed`.

        Return JSON with `winner`, which is a seat or None, or with `score`, a payoff for each seat, or both.
        Other keys are saved with them. `seed.spawn_key[0]` numbers the deals of a match from 0.
        """


class GameOptions(NamedTuple):
    """The attributes that a game may have, with what holds where it has not."""

    seats: int = 2
    same_deals: bool = False
    """Whether the games of a round share their seed, so that the luck of the deal cancels.

    Built-in players are trusted not to remember a deal. An outside bot has a process for each rotation.
    With one seat, every player gets the same deals.
    """
    ranked_by: str = "score"
    """Or `elo`, for a game of two seats whose `score` is not what the players are after."""
    steady_learners: bool = False
    """Whether the built-in learners come to the same play in every match, as Bayesian ones do.

    If not, the intervals of their mean scores allow that they settle on another tactic in each match.
    """
    default_games: int = 40
    batch_games: int = 10
    """The games that a built-in learner plays between one save and the next."""
    plain_batch_games: int = 100
    """The same where nobody learns."""

    @classmethod
    def of(cls, game: object) -> GameOptions:
        given = cls(**{name: getattr(game, name) for name in cls._fields if hasattr(game, name)})
        return given._replace(
            seats=whole_number("a game's seats", given.seats, 1, len(SEATS)),
            ranked_by=one_of("ranking", given.ranked_by, ("score", "elo")),
        )


@runtime_checkable
class Recalls(Protocol):
    """Without this, a resumed run brings its learners up to date by playing their saved games again."""

    def recall(self, players: Sequence[Any], seed: np.random.SeedSequence, record: Record) -> None:
        """Leave the players as `play` left them when it returned `record`."""


@runtime_checkable
class ScoresForfeits(Protocol):
    """Without this, a forfeit for which `play` returned no `score` is left out of the mean payoffs."""

    def forfeit_scores(self, failed: Sequence[int]) -> list[float]:
        """Each seat's payoff when the bots in the `failed` seats forfeit."""


@runtime_checkable
class Fits(Protocol):
    """An installed game for which `fit` learns a prior from saved runs, and `--prior` starts from it."""

    prior_format: str
    """The kind of document that a prior is saved as."""
    prior_columns: str
    """The header of its table."""

    def fit(self, runs: Sequence[Any], player: str | None, *, seed: int, progress: Any) -> Any:
        """A model with `summary()`, `to_frame()`, `plot(ax)` and `save(path)`."""

    def with_prior(self, prior: Any) -> Game:
        """The game whose learners start from that model or its file. Its settings gain a `prior`."""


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
