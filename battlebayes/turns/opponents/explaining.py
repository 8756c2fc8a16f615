"""From saved games to the choices that a player made in them, or may have made."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from battlebayes.support.progress import Progress
from battlebayes.turns.definition.rules import Action, Simulator, State
from battlebayes.turns.definition.trail import Position, Trail
from battlebayes.turns.definition.view import Situation
from battlebayes.turns.inference.tracking import FOR_PLAY, Tracker
from battlebayes.turns.opponents.situations import Explanation, Situations, situations_of
from battlebayes.turns.solving.equilibrium import equilibrium_of
from battlebayes.turns.solving.tree import tree_of

MOST_EXPLANATIONS = 12
"""Of a game that is too large to list."""

_Choice = tuple[Situation, int]


class PlayedGame(NamedTuple):
    """A finished game, as evidence about the player in one seat."""

    history: Sequence[str]
    """The name of every action, chance's too."""
    seat: int
    observer: int | None = None
    """If given, only what this seat saw is used."""


def explain(
    rules: Simulator, games: Sequence[PlayedGame], seed: int, progress: Progress | None
) -> tuple[Situations, list[list[Explanation]]]:
    """Each game's explanations, in terms of a table of situations."""
    tree, rng = tree_of(rules), np.random.default_rng(seed)
    listed = tree and situations_of(tree)
    rows = listed.rows if listed else {}

    def cells(choices: list[_Choice]) -> list[tuple[int, int]]:
        return [(rows.setdefault(situation, len(rows)), column) for situation, column in choices]

    explained: list[list[Explanation]] = []
    for history, seat, observer in games:
        if observer is None:
            position = Position(rules)
            choices = [
                _choice(rules, position.state, seat, rules.named(position.state, name))
                for name in position.replay(history)
                if position.mover == seat
            ]
            explained.append([(0.0, cells(choices))])
        elif listed:
            balanced = listed.slipping(equilibrium_of(listed.tree))
            others = {other: balanced for other in range(rules.seats) if other not in (seat, observer)}
            explained.append(
                listed.explanations(Position.after(rules, history).trails[observer], seat, others)
            )
        else:
            ways = _sampled(rules, Position.after(rules, history).trails[observer], seat, rng)
            explained.append([(weight, cells(choices)) for weight, choices in ways])
        if progress:
            progress(len(explained), len(games))
    return listed or Situations(rows), explained


def _choice(rules: Simulator, state: State, seat: int, action: Action) -> _Choice:
    actions = rules.actions(state)
    return Situation(seat, rules.seen(state, seat), rules.names(state, actions)), actions.index(action)


def _sampled(
    rules: Simulator, trail: Trail, seat: int, rng: np.random.Generator
) -> list[tuple[float, list[_Choice]]]:
    """Particles under random play, with the seat's own part of their weights divided out."""
    particles = Tracker(rules, trail, None, rng, FOR_PLAY).posterior().thin(rng, MOST_EXPLANATIONS)
    ways = []
    for history, weight in zip(particles.samples, particles.belief.log_probability, strict=True):
        steps = [step for step in history.steps() if step.start.mover == seat]
        choices = [_choice(rules, step.start.state, seat, step.action) for step in steps]
        ways.append((weight - sum(math.log(step.probability) for step in steps), choices))
    return ways
