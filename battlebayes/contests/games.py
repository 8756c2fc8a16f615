"""Classic Battleship and Battleship 471, as games of the arena."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np

from battlebayes.arena.bots.process import BotProcess
from battlebayes.arena.bots.spec import Fault
from battlebayes.arena.game import Record
from battlebayes.game import Duel, Fleet, Move, Rules
from battlebayes.game.move import INVALID, SHOOT
from battlebayes.game.rules import SINGLE
from battlebayes.game.saved_games import SavedGame, game_record, run_settings, shared_record
from battlebayes.inference.solving import compile_kernels
from battlebayes.players import Hider, Player, battleship471, make_hider, make_player, outside
from battlebayes.priors import FleetPrior
from battlebayes.support.errors import InputError

CLASSIC_FIELD = ("bayes", "greedy", "density+edges", "parity+cold", "hunt+clustered")
SHARED_FIELD = ("bayes", "peeker", "greedy", "copycat")


@dataclass(frozen=True)
class _Variant:
    """`prior` is where every `bayes` starts."""

    rules: Rules
    prior: FleetPrior | None = None
    interpreter = "battlebayes.contests.interpreter:Interpreter"
    ranked_by = "elo"

    def settings(self) -> dict[str, Any]:
        return {**run_settings(self.rules), "prior": self.prior and self.prior.fingerprint()}

    def prior_for(self, spec: str) -> FleetPrior | None:
        return self.prior if is_bayes(spec) else None

    def greeting(self) -> list[str]:
        return outside.greeting(self.rules)

    def remarks(self, records: Sequence[Record], name: str) -> list[str]:
        return []

    def prepare_for_bots(self) -> None:
        compile_kernels(self.rules)  # A bot that uses FleetBelief would run out of time doing this.


class Battleship(_Variant):
    sparring_partner = "hunt"

    def player(self, spec: str) -> Player:
        return make_player(spec, self.rules, self.prior_for(spec))

    def seat(self, process: BotProcess) -> Player:
        return Player(outside.OutsideShooter(self.rules, process), outside.OutsideHider(self.rules, process))

    def learns(self, player: Player) -> bool:
        return player.shooter.learns or player.hider.learns

    def prepare(self, players: Sequence[Player]) -> None:
        for player in players:
            player.shooter.prepare()

    def play(self, players: Sequence[Player], seed: np.random.SeedSequence) -> Record:
        hiding = self.start(players, seed)
        fleets = [player.hider.hide(rng) for player, rng in zip(players, hiding, strict=True)]
        duel = Duel(fleets)
        with suppress(Fault):
            (_alternate if self.rules.turn == SINGLE else _take_turns)(duel, players)
            self._finish(players, fleets, [target.moves for target in duel.targets])
        return {"winner": duel.winner, **game_record(duel)}

    def recall(self, players: Sequence[Player], seed: np.random.SeedSequence, record: Record) -> None:
        saved = SavedGame(self.rules, f"match {record['match']}, game {record['game']}", record)
        moves = [saved.shots(seat) for seat in (0, 1)]
        self.start(players, seed)
        for (shooter, _), own in zip(players, moves, strict=True):
            for move in own if shooter.learns else ():
                shooter.observe(move)
        self._finish(players, [saved.fleet(seat) for seat in (0, 1)], moves)

    def start(self, players: Sequence[Player], seed: np.random.SeedSequence) -> list[np.random.Generator]:
        """Start the shooters, and return the hiders' generators: a shooter's own must say nothing of them."""
        streams = [np.random.default_rng(child) for child in seed.spawn(4)]
        for seat, (shooter, _) in enumerate(players):
            shooter.first = seat == 0
            shooter.start(streams[2 + seat])
        return streams[:2]

    def _finish(
        self, players: Sequence[Player], fleets: Sequence[Fleet], moves: Sequence[Sequence[Move]]
    ) -> None:
        for seat, (shooter, hider) in enumerate(players):
            shooter.finish(fleets[1 - seat] if self.rules.reveal else None)
            hider.finish(moves[1 - seat])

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


def _take_turns(duel: Duel, players: Sequence[Player]) -> None:
    while duel.winner is None:
        shooter, hider = players[duel.seat].shooter, players[1 - duel.seat].hider
        for move in duel.fire(shooter.choose(duel.shots_due)):
            shooter.observe(move)
            hider.observe(move)


def _alternate(duel: Duel, players: Sequence[Player]) -> None:
    """The same for single shots, where no rounds need counting. Simple players spend their time here."""
    sides = [
        (seat, duel.targets[seat], shooter.shoot, shooter.observe, players[1 - seat].hider.observe)
        for seat, (shooter, _) in enumerate(players)
    ]
    for seat, target, shoot, tell_shooter, tell_hider in cycle(sides):
        move = target.shoot(shoot())
        if target.finished:
            duel.winner = seat
        tell_shooter(move)
        tell_hider(move)
        if target.finished:
            return


class Battleship471(_Variant):
    sparring_partner = "random"

    @cached_property
    def generator(self) -> Hider:
        assert self.rules.points
        return make_hider(self.rules.points.generator, self.rules)

    def player(self, spec: str) -> battleship471.Contestant:
        return battleship471.make_contestant(spec, self.rules, self.prior_for(spec))

    def seat(self, process: BotProcess) -> battleship471.Contestant:
        return outside.OutsideContestant(self.rules, process)

    def learns(self, player: battleship471.Contestant) -> bool:
        return player.learns

    def prepare(self, players: Sequence[battleship471.Contestant]) -> None:
        for player in players:
            player.prepare()

    def play(self, players: Sequence[battleship471.Contestant], seed: np.random.SeedSequence) -> Record:
        laying, playing = seed.spawn(2)
        fleet = self.generator.hide(np.random.default_rng(laying))
        referee = battleship471.play(fleet, players, playing)
        first, second = referee.scores
        record = shared_record(fleet, referee, [player.final_belief() for player in players])
        return {"winner": None if first == second else int(second > first), **record}

    def recall(
        self, players: Sequence[battleship471.Contestant], seed: np.random.SeedSequence, record: Record
    ) -> None:
        saved = SavedGame(self.rules, f"match {record['match']}, game {record['game']}", record)
        pupils = [player if player.learns else self.player("random") for player in players]
        battleship471.play(saved.fleet(), pupils, seed.spawn(2)[1], script=saved.log())

    def remarks(self, records: Sequence[Record], name: str) -> list[str]:
        own = [text.split(" ", 6) for game in records for text in game["moves"][game["players"].index(name)]]
        valid = [fields for fields in own if fields[5:6] != [INVALID]]
        found = [f"{len(own) - len(valid):,} of its {len(own):,} actions were invalid."] * (valid != own)
        return found + ["It never fired a valid shot."] * all(fields[1] != SHOOT for fields in valid)

    def default_field(self) -> list[str]:
        return list(SHARED_FIELD)


def is_bayes(spec: str) -> bool:
    return spec.partition("+")[0] == "bayes"
