"""OpenSpiel's games as rules.

A seat has seen its information state, or where the game gives none, its observation. Simultaneous moves are
made in turn, each unseen by the others.
"""

from __future__ import annotations

import os
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

from battlebayes.support.errors import InputError
from battlebayes.support.extras import require
from battlebayes.turns.definition.rules import (
    CHANCE,
    MAX_PLAYOUT,
    MAX_SEATS,
    OVER,
    Action,
    Simulator,
    State,
    Uniform,
    draw,
)
from battlebayes.turns.definition.trail import Position

PREFIX = "openspiel:"
SEED_PARAMETER, SEEDS = "rng_seed", 2**31 - 1


def load_spiel(text: str) -> Simulator:
    """From a name such as `liars_dice(numdice=2)`."""
    pyspiel, text = require("pyspiel", "openspiel"), text.strip()
    name, bracket, parameters = text.partition("(")
    if name.casefold().startswith("python_"):
        require("open_spiel.python.games", "openspiel")  # Importing them registers them.
    if (name := name.strip().casefold()) not in (known := pyspiel.registered_names()):
        near = ", ".join(get_close_matches(name, known, cutoff=0.5))
        raise InputError(f"OpenSpiel has no game {name!r}" + f"; it has {near}" * bool(near))
    if name == "morpion_solitaire":
        raise InputError(f"{name} cannot be played, as OpenSpiel crashes on copies of its states")
    text = name + bracket + "".join(parameters.split())
    try:
        with _quiet():
            game = pyspiel.load_game(text)
            kind = game.get_type()
            if kind.dynamics == kind.Dynamics.MEAN_FIELD:
                raise InputError(f"{name} is a mean-field game, which has a population in place of seats")
            if game.num_players() > MAX_SEATS:
                raise InputError(f"{text} has {game.num_players()} seats, and the limit is {MAX_SEATS}")
            sampled = kind.chance_mode == kind.ChanceMode.SAMPLED_STOCHASTIC
            rules = (SeededSpielRules if sampled else SpielRules)(game, text)
            _try_a_turn(rules)
    except (pyspiel.SpielError, IndexError) as error:
        raise InputError(f"OpenSpiel cannot load {text}: {' '.join(str(error).split())}") from None
    return rules


def _try_a_turn(rules: Simulator) -> None:
    """A game may lack methods that its description promises."""
    position, uniform = Position(rules), random.Random(0).random
    while position.mover == CHANCE:
        position.step(*rules.deal(position.state, uniform))


@contextmanager
def _quiet() -> Iterator[None]:
    """OpenSpiel prints each error before raising it."""
    kept = os.dup(2)
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


class SpielRules(Simulator):
    longest = 1_000_000

    def __init__(self, game: Any, text: str) -> None:
        self.name = self.key = PREFIX + text
        self.game, kind, self.seats = _in_turns(game), game.get_type(), game.num_players()
        self._recalls = kind.provides_information_state_string
        if not (self._recalls or kind.provides_observation_string):
            raise InputError(f"{text} does not say what a seat has seen")

    def __reduce__(self) -> tuple[Any, ...]:
        return load_spiel, (self.name.removeprefix(PREFIX),)

    def start(self) -> State:
        return self.game.new_initial_state()

    def turn(self, state: State) -> int:
        return OVER if state.is_terminal() else state.current_player()

    def actions(self, state: State) -> Sequence[Action]:
        return state.legal_actions()

    def chances(self, state: State) -> tuple[Sequence[Action], Sequence[float]]:
        outcomes, probabilities = zip(*state.chance_outcomes(), strict=True)
        return outcomes, probabilities

    def after(self, state: State, action: Action) -> State:
        return state.child(action)

    def seen(self, state: State, seat: int) -> str:
        return state.information_state_string(seat) if self._recalls else state.observation_string(seat)

    def payoffs(self, state: State) -> Sequence[float]:
        return state.returns()

    def label(self, state: State, action: Action) -> str:
        return state.action_to_string(action)

    def playout(self, state: State, uniform: Uniform) -> tuple[Sequence[float], int]:
        """Changing one copy in place is twice as fast as making a state for each step."""
        state = state.clone()
        legal, apply, is_chance = state.legal_actions, state.apply_action, state.is_chance_node
        for steps in range(MAX_PLAYOUT):
            if is_chance():
                outcomes, probabilities = self.chances(state)
                apply(outcomes[draw(probabilities, uniform)])
            elif actions := legal():
                apply(actions[int(uniform() * len(actions))])
            else:
                return state.returns(), steps
        return state.returns(), MAX_PLAYOUT


class SeededSpielRules(SpielRules):
    """A game that draws its own chance. Ours picks its seed, so that it replays. The first state is None."""

    opaque = True

    def __init__(self, game: Any, text: str) -> None:
        super().__init__(game, text)
        if SEED_PARAMETER not in game.get_parameters():
            raise InputError(
                f"{text} draws its own chance and takes no seed, so its games cannot be replayed"
            )
        self._load = require("pyspiel", "openspiel").load_game
        self._name, self._parameters = game.get_type().short_name, game.get_parameters()

    def start(self) -> State:
        return None

    def turn(self, state: State) -> int:
        return CHANCE if state is None else super().turn(state)

    def deal(self, state: State, uniform: Uniform) -> tuple[Action, str]:
        seed = int(uniform() * SEEDS)
        return seed, f"seed {seed}"

    def named(self, state: State, name: str) -> Action:
        return int(name.removeprefix("seed ")) if state is None else super().named(state, name)

    def after(self, state: State, action: Action) -> State:
        if state is None:
            state = _in_turns(self._load(self._name, {**self._parameters, SEED_PARAMETER: action}))
            state = state.new_initial_state()
        else:
            state = state.child(action)
        while state.is_chance_node():
            state.apply_action(state.legal_actions()[0])
        return state

    def playout(self, state: State, uniform: Uniform) -> tuple[Sequence[float], int]:
        return super().playout(state or self.after(None, self.deal(None, uniform)[0]), uniform)

    def seen(self, state: State, seat: int) -> str:
        return "" if state is None else super().seen(state, seat)


def _in_turns(game: Any) -> Any:
    kind = game.get_type()
    simultaneous = kind.dynamics == kind.Dynamics.SIMULTANEOUS
    return require("pyspiel", "openspiel").convert_to_turn_based(game) if simultaneous else game
