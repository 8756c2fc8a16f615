"""A turn-based game as the arena plays it."""

from __future__ import annotations

import random
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from battlebayes.arena.bots.process import BotProcess
from battlebayes.arena.bots.spec import Fault
from battlebayes.arena.game import Record
from battlebayes.support.errors import InputError, one_of
from battlebayes.support.seeds import derived_seed
from battlebayes.turns.contests.outside import OutsidePlayer
from battlebayes.turns.definition.loading import load_rules
from battlebayes.turns.definition.referee import Player, play_game
from battlebayes.turns.definition.rules import OVER, Simulator
from battlebayes.turns.definition.trail import Position
from battlebayes.turns.playing.players import (
    EquilibriumPlayer,
    RandomPlayer,
    RespondingPlayer,
    SearchingPlayer,
)
from battlebayes.turns.solving.tree import tree_of

PLAYERS = ("bayes", "equilibrium", "random")
OUTCOME_GAMES, OUTCOME_STEPS = 2000, 200_000
"""Of random play, to find the worst payoffs of a game that is too large to list."""


class TurnGame:
    """For `round_robin`. `rules` is anything that `load_rules` takes, and `bayes` starts from the `prior`."""

    same_deals = True
    steady_learners = True
    batch_games = 120
    interpreter = "battlebayes.turns.contests.interpreter:Interpreter"
    sparring_partner = "random"

    def __init__(self, rules: Any, prior: Any = None) -> None:
        self.rules = load_rules(rules)
        self.seats, self._fingerprint, self._prior = self.rules.seats, None, None
        if prior is not None:
            from battlebayes.turns.opponents.habits import Habits

            habits = Habits.load(prior)
            self._fingerprint = habits.fingerprint()
            self._prior = habits.table(self.rules)[1] if tree_of(self.rules) else habits.policy(self.rules)

    @property
    def default_games(self) -> int:
        """Small games are quick, and their luck is large."""
        return 600 if tree_of(self.rules) else 12

    def default_field(self) -> list[str]:
        """Every built-in player that can play this game."""
        if self.rules.opaque:
            return ["random", "random"]
        return list(PLAYERS) if tree_of(self.rules) else ["bayes", "random"]

    def settings(self) -> dict[str, Any]:
        fields = {"turn": "number", "action": "text"}
        prior = {"prior": self._fingerprint} if self._fingerprint else {}
        return {"game": self.rules.name, "family": "turns", "move_fields": fields, **prior}

    def player(self, spec: str) -> Player:
        if (name := one_of("player", spec, PLAYERS)) == "random":
            return RandomPlayer()
        if self.rules.opaque:
            raise InputError(f"{self.rules.name} draws its own chance, so only random and bots can play it")
        if name == "equilibrium":
            return EquilibriumPlayer(self.rules)
        kind: Any = RespondingPlayer if tree_of(self.rules) else SearchingPlayer
        return kind(self.rules, self._prior)

    def learns(self, player: Player) -> bool:
        return isinstance(player, RespondingPlayer) and self.seats > 1

    def prepare(self, players: Sequence[Player]) -> None:
        """Making the players has found the equilibrium, and compiled the solver."""

    def play(self, players: Sequence[Player], seed: np.random.SeedSequence) -> Record:
        position = Position(self.rules)
        with suppress(Fault):
            play_game(position, players, derived_seed(*seed.generate_state(4).tolist()))
        return _record_of(position, players)

    def recall(self, players: Sequence[Player], seed: np.random.SeedSequence, record: Record) -> None:
        for player, trail in zip(players, Position.after(self.rules, record["history"]).trails, strict=True):
            player.finish(trail)

    def forfeit_scores(self, failed: Sequence[int]) -> list[float]:
        """The worst for those seats, and for the others what they get when that happens."""
        outcomes = _outcomes(self.rules)
        loss = outcomes[:, failed].sum(axis=1)
        scores = outcomes[loss == loss.min()].mean(axis=0)
        scores[list(failed)] = outcomes[:, failed].min(axis=0)
        return scores.tolist()

    def prepare_for_bots(self) -> None:
        pass

    def remarks(self, records: Sequence[Record], name: str) -> list[str]:
        return []

    def greeting(self) -> list[str]:
        return [f"game {self.rules.name}", f"seats {self.seats}"]

    def seat(self, process: BotProcess) -> Player:
        return OutsidePlayer(process)


def _record_of(position: Position, players: Sequence[Player]) -> Record:
    """A game that a bot's fault cut short has no score, and the arena gives it one."""
    moves: list[list[str]] = [[] for _ in players]
    made = [
        (mover, name) for mover, name in zip(position.movers, position.history, strict=True) if mover >= 0
    ]
    for turn, (mover, name) in enumerate(made, start=1):
        moves[mover].append(f"{turn} {name}")
    result: Record = {"winner": None}
    if position.mover == OVER:
        result = {"score": [0.0 + own for own in position.rules.payoffs(position.state)]}
    result |= {"history": position.history, "moves": moves}
    if any(guesses := [player.guesses for player in players]):
        result["guesses"] = guesses
    return result


@lru_cache(maxsize=4)
def _outcomes(rules: Simulator) -> np.ndarray:
    if tree := tree_of(rules):
        return tree.form.payoffs
    uniform, outcomes, work = random.Random(0).random, list[Sequence[float]](), 0
    while len(outcomes) < OUTCOME_GAMES and work < OUTCOME_STEPS:
        payoffs, steps = rules.playout(rules.start(), uniform)
        outcomes.append(payoffs)
        work += steps
    return np.array(outcomes)
