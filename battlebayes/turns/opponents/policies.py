"""From what a user gives as a model of the other seats to a Policy."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from battlebayes.support.errors import InputError
from battlebayes.turns.definition.rules import Simulator
from battlebayes.turns.definition.view import Situation
from battlebayes.turns.inference.histories import Policy
from battlebayes.turns.opponents.situations import situations_of
from battlebayes.turns.solving.equilibrium import equilibrium_of
from battlebayes.turns.solving.tree import listed, tree_of

TREMBLE = 1e-6
"""The share of random choices in the equilibrium as a model, so that a belief survives any move."""


def policy_of(rules: Simulator, model: Any) -> Policy | None:
    """See `posterior` for the models. Random play is None."""
    if model is None:
        model = "equilibrium" if tree_of(rules) else "random"
    if model == "random":
        return None
    if model == "equilibrium":
        situations = situations_of(listed(rules, "the equilibrium"))
        table = situations.table(situations.slipping(equilibrium_of(situations.tree), TREMBLE))
        return lambda situation: table[situations.rows[situation], : len(situation.actions)].tolist()
    if callable(model):
        return lambda situation: _checked(model(situation), situation)
    from battlebayes.turns.opponents.habits import Habits

    if not isinstance(model, Habits | str | os.PathLike):
        raise InputError(
            f"a model is 'equilibrium', 'random', Habits, their file or a function, not {model!r}"
        )
    return Habits.load(model).policy(rules)


def policies_by_table(
    rules: Simulator, model: Any, field: Collection[str]
) -> Callable[[Sequence[str]], Policy | None]:
    """From the names at a table, by seat, to their Policy. The habits of one of the `field` are its alone."""
    if isinstance(model, str | os.PathLike) and model not in ("equilibrium", "random"):
        from battlebayes.turns.opponents.habits import Habits

        model = Habits.load(model)
    own, player = policy_of(rules, model), getattr(model, "player_", None)
    if own is None or player not in field:
        return lambda names: own
    usual = policy_of(rules, None) or (lambda situation: _checked([1] * len(situation.actions), situation))
    return lambda names: lambda situation: (own if names[situation.seat] == player else usual)(situation)


def _checked(given: Any, situation: Situation) -> list[float]:
    if isinstance(given, Mapping):
        given = [given.get(name, 0) for name in situation.actions]
    values = np.asarray(given, dtype=float)
    if values.shape != (len(situation.actions),) or not (values >= 0).all() or not 0 < values.sum() < np.inf:
        raise InputError(f"the model must give a probability to each of {situation.actions}, not {given!r}")
    return (values / values.sum()).tolist()
