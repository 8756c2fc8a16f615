"""Playing one game. Only the referee holds the state."""

from __future__ import annotations

import random
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from battlebayes.support.seeds import derived_seed
from battlebayes.turns.definition.rules import CHANCE, OVER
from battlebayes.turns.definition.trail import Position, Trail
from battlebayes.turns.definition.view import View


class Player(ABC):
    """One seat's side of a game. The same object plays a whole match."""

    guesses = 0
    """The moves of this game that it made at random, having lost its belief."""

    def begin(self, seat: int, seed: int) -> None:
        """A game starts. `seed` is that of the views' generator."""

    @abstractmethod
    def choose(self, view: View, trail: Trail) -> int:
        """The index of one of the view's actions."""

    def finish(self, trail: Trail) -> None:
        """The game is over."""


def play_game(position: Position, players: Sequence[Player], seed: int) -> Position:
    """Play to the end. Chance and each seat have a stream of their own, which tells nothing of the others."""
    rules, chance = position.rules, random.Random(derived_seed(seed, "chance"))
    seeds = [derived_seed(seed, "seat", seat) % 2**31 for seat in range(rules.seats)]
    rngs = [np.random.default_rng(own) for own in seeds]
    for seat, player in enumerate(players):
        player.guesses = 0
        player.begin(seat, seeds[seat])
    while (mover := position.mover) != OVER:
        if mover == CHANCE:
            position.step(*rules.deal(position.state, chance.random))
        else:
            trail, names = position.trails[mover], rules.names(position.state, position.actions)
            index = players[mover].choose(View(mover, trail.sights[-1].seen, names, rngs[mover]), trail)
            position.step(position.actions[index], names[index])
    for trail, player in zip(position.trails, players, strict=True):
        player.finish(trail)
    return position
