"""Battleship in the arena."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import entry_points
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from battlebayes.arena import Run, round_robin
from battlebayes.arena.runner import Progress
from battlebayes.arena.store import unused_folder
from battlebayes.errors import InputError, located, one_of
from battlebayes.files import PathLike, read_text
from battlebayes.game import Referee, Rules
from battlebayes.game.saved_games import game_record, run_settings, shared_record
from battlebayes.players import Hider, Player, make_hider, make_player, shared
from battlebayes.priors import FleetPrior

CLASSIC_FIELD = ("bayes", "greedy", "density+edges", "parity+cold", "hunt+clustered")
SHARED_FIELD = ("bayes", "peeker", "greedy", "copycat")
DEFAULT_GAMES = 40


@dataclass(frozen=True)
class _Variant:
    """Half of the arena's `Game`. `prior` is where every `bayes` starts."""

    rules: Rules
    prior: FleetPrior | None = None

    def settings(self) -> dict[str, Any]:
        return {**run_settings(self.rules), "prior": self.prior and self.prior.fingerprint()}

    def prior_for(self, spec: str) -> FleetPrior | None:
        return self.prior if _is_bayes(spec) else None


class Battleship(_Variant):
    def player(self, spec: str) -> Player:
        return make_player(spec, self.rules, self.prior_for(spec))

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

    def default_field(self) -> list[str]:
        """A player drops a habit that the rules leave no room for."""
        field = []
        for spec in CLASSIC_FIELD:
            try:
                self.player(spec)
                field.append(spec)
            except InputError:
                field.append(spec.partition("+")[0])
        return field


class Battleship471(_Variant):
    @cached_property
    def generator(self) -> Hider:
        assert self.rules.points
        return make_hider(self.rules.points.generator, self.rules)

    def player(self, spec: str) -> shared.Contestant:
        _ = self.generator  # A generator that cannot play is refused before the run folder is made.
        return shared.make_contestant(spec, self.rules, self.prior_for(spec))

    def learns(self, player: shared.Contestant) -> bool:
        return player.learns

    def prepare(self, players: Sequence[shared.Contestant]) -> None:
        for player in players:
            player.prepare()

    def play(self, players: Sequence[shared.Contestant], seed: np.random.SeedSequence) -> dict[str, Any]:
        laying, playing = seed.spawn(2)
        fleet = self.generator.hide(np.random.default_rng(laying))
        referee = shared.play(fleet, players, playing)
        first, second = referee.scores
        record = shared_record(fleet, referee, [player.final_belief() for player in players])
        return {"winner": None if first == second else int(second > first), **record}

    def default_field(self) -> list[str]:
        return list(SHARED_FIELD)


def load_game(
    rules: Rules | PathLike, hider: str | None = None, prior: FleetPrior | PathLike | None = None
) -> Any:
    plugins = {plugin.name: plugin for plugin in entry_points(group="battlebayes.games")}
    if isinstance(rules, str) and rules.casefold() in plugins:
        return plugins[rules.casefold()].load()({})
    if not isinstance(rules, Rules) and Path(rules).is_file():
        with suppress(tomllib.TOMLDecodeError), located(rules):
            if "game" in (table := tomllib.loads(read_text(rules))):
                return plugins[one_of("game", table.pop("game"), plugins)].load()(table)
    rules = Rules.load(rules)
    if hider is not None:
        if rules.points is None:
            raise InputError(f"each player has its own hider, as in hunt+{hider}; only 471 has one for all")
        rules = replace(rules, points=replace(rules.points, generator=hider))
    start = None if prior is None else FleetPrior.load(prior)
    return Battleship471(rules, start) if rules.points else Battleship(rules, start)


def run_tournament(
    players: Sequence[str] | str | None = None,
    games: int = DEFAULT_GAMES,
    *,
    rules: Rules | PathLike = "classic",
    hider: str | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    jobs: int | None = None,
    prior: FleetPrior | PathLike | None = None,
    progress: Progress | None = None,
) -> Run:
    """Play a round robin of `games` games for each pair, and save it in the new folder `out`.

    Without `out` the run goes to the first free one of `runs/1`, `runs/2` and so on. `jobs` defaults to
    every core, and does not change the games. Under 471, `hider` replaces the rules' board generator.
    """
    game = load_game(rules, hider, prior)
    if players is None:
        players = game.default_field()
    elif isinstance(players, str):
        players = re.findall(r"[^,\s]+", re.sub(r"\s*\+\s*", "+", players))
    specs = ["".join(spec.split()).casefold() for spec in players]
    if prior is not None and not any(map(_is_bayes, specs)):
        raise InputError("in a tournament only bayes starts from a prior, and it is not among the players")
    return round_robin(game, specs, games, out or unused_folder(), seed=seed, jobs=jobs, progress=progress)


def _is_bayes(spec: str) -> bool:
    return spec.partition("+")[0] == "bayes"
