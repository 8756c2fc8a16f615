"""Battleship in the arena."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from battlebayes.arena import Run, round_robin
from battlebayes.arena.runner import Progress
from battlebayes.arena.store import unused_folder
from battlebayes.errors import InputError
from battlebayes.files import PathLike
from battlebayes.game import Referee, Rules
from battlebayes.game.saved_games import GAME, game_record
from battlebayes.players import Player, make_player
from battlebayes.players.catalogue import split_spec
from battlebayes.priors import FleetPrior

DEFAULT_FIELD = ("bayes", "greedy", "density+edges", "parity+cold", "hunt+clustered")
DEFAULT_GAMES = 40


@dataclass(frozen=True)
class Battleship:
    """The arena's `Game`. `prior` is where every `bayes` starts."""

    rules: Rules
    prior: FleetPrior | None = None

    def settings(self) -> dict[str, Any]:
        prior = self.prior and self.prior.fingerprint()
        return {
            "game": GAME,
            "rules": self.rules.to_dict(),
            "prior": prior,
            "move_fields": ["cell", "result", "ship"],
        }

    def player(self, spec: str) -> Player:
        return make_player(spec, self.rules, self.prior if split_spec(spec)[0] == "bayes" else None)

    def learns(self, player: Player) -> bool:
        return player.shooter.learns or player.hider.learns

    def prepare(self, players: Sequence[Player]) -> None:
        for player in players:
            player.shooter.prepare()

    def play(self, players: Sequence[Player], seed: np.random.SeedSequence) -> dict[str, Any]:
        # Separate streams: a shooter's generator says nothing about the fleet that it is looking for.
        streams = [np.random.default_rng(child) for child in seed.spawn(4)]
        fleets = [player.hider.hide(rng) for player, rng in zip(players, streams[:2], strict=True)]
        targets = [Referee(fleet) for fleet in reversed(fleets)]
        for player, rng in zip(players, streams[2:], strict=True):
            player.shooter.start(rng)
        for (shooter, _), target in cycle(zip(players, targets, strict=True)):
            shooter.observe(target.shoot(shooter.shoot()))
            if target.finished:
                break
        for seat, player in enumerate(players):
            player.shooter.finish(fleets[1 - seat] if self.rules.reveal else None)
            player.hider.finish(targets[1 - seat].moves)
        return {
            "winner": int(targets[1].finished),
            **game_record(fleets, [target.moves for target in targets]),
        }


def run_tournament(
    players: Sequence[str] | str | None = None,
    games: int = DEFAULT_GAMES,
    *,
    rules: Rules | PathLike = "classic",
    seed: int = 0,
    out: PathLike | None = None,
    jobs: int | None = None,
    prior: FleetPrior | PathLike | None = None,
    progress: Progress | None = None,
) -> Run:
    """Play a round robin of `games` games for each pair, and save it in the new folder `out`.

    Without `out` the run goes to the first free one of `runs/1`, `runs/2` and so on. `jobs` defaults to
    every core, and does not change the games.
    """
    game = Battleship(Rules.load(rules), None if prior is None else FleetPrior.load(prior))
    if players is None:
        players = [_playable(game, spec) for spec in DEFAULT_FIELD]
    elif isinstance(players, str):
        players = [spec for spec in players.split(",") if spec.strip()]
    specs = ["".join(spec.split()).casefold() for spec in players]
    if prior is not None and not any(split_spec(spec)[0] == "bayes" for spec in specs):
        raise InputError("in a tournament only bayes starts from a prior, and it is not among the players")
    return round_robin(game, specs, games, out or unused_folder(), seed=seed, jobs=jobs, progress=progress)


def _playable(game: Battleship, spec: str) -> str:
    """A player of the default field drops a habit that the rules leave no room for."""
    try:
        game.player(spec)
    except InputError:
        return split_spec(spec)[0]
    return spec
