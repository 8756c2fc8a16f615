"""What a seat should believe about the steps of a game that it could not see."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from battlebayes.belief import Belief, Particles
from battlebayes.support.errors import InputError, whole_number
from battlebayes.turns.definition.loading import load_rules
from battlebayes.turns.definition.rules import Simulator
from battlebayes.turns.definition.trail import Position
from battlebayes.turns.definition.view import Situation
from battlebayes.turns.inference.histories import History, Policy
from battlebayes.turns.inference.tracking import FOR_STUDY, Tracker
from battlebayes.turns.opponents.situations import situations_of
from battlebayes.turns.playing.players import listed
from battlebayes.turns.solving.equilibrium import equilibrium_of
from battlebayes.turns.solving.tree import tree_of

if TYPE_CHECKING:
    import pandas as pd

TREMBLE = 1e-6
"""The share of random choices in the equilibrium as a model, so that a belief survives any move."""
NOTHING = "nothing hidden"
MOST_JOINT = 50
"""With more possibilities than this, a digest shows single hidden actions in place of whole ones."""


class Possibility(NamedTuple):
    """One way in which a game may have gone. It prints as its hidden part."""

    hidden: str
    """The actions in which it differs from other possibilities."""
    history: tuple[str, ...]
    """The name of every action, chance's too."""
    seen: tuple[str, ...]
    """What each seat has then seen."""

    def __str__(self) -> str:
        return self.hidden


def posterior(
    rules: Any,
    history: Sequence[str],
    seat: int,
    model: Any = None,
    *,
    particles: int | None = None,
    seed: int = 0,
) -> Belief | Particles:
    """What `seat` should believe after the actions named in `history`, from what it saw of them.

    The states are `Possibility`s. The result is an exact Belief if they can be listed, and else Particles;
    `particles` asks for that many even so. Raises LostBelief if no particle can be found.

    `model` says how the other seats act: `"equilibrium"` (the default in a listed game), `"random"` (the
    default in a larger one), `Habits` or their file, or a function. That takes a `Situation`, and returns
    the probabilities of its actions, as a list or by name.
    """
    rules, effort = load_rules(rules), FOR_STUDY
    trail = Position.after(rules, history).trails[whole_number("the seat", seat, 0, rules.seats - 1)]
    if particles is not None:
        effort = effort._replace(listed=0, particles=whole_number("particles", particles, 1, 1_000_000))
    return described(Tracker(rules, trail, policy_of(rules, model), np.random.default_rng(seed), effort))


def described(tracker: Tracker) -> Belief | Particles:
    """The tracker's posterior, over Possibilities."""
    particles, rules = tracker.posterior(), tracker.explainer.rules
    states = [
        Possibility(
            ", ".join(hidden) or NOTHING,
            names,
            tuple(rules.seen(own.state, seat) for seat in range(rules.seats)),
        )
        for own, (names, hidden) in zip(particles.samples, _named(tracker), strict=True)
    ]
    if tracker.exact:
        return Belief(particles.belief.log_probability, states)
    return Particles(np.fromiter(states, object, len(states)), particles.belief.log_probability)


def belief_frame(belief: Belief | Particles) -> pd.DataFrame:
    """A row for each possibility, likeliest first: `hidden, probability, history`, and `seen_0` and so on."""
    import pandas as pd

    states: Any = belief.states if isinstance(belief, Belief) else belief.samples
    rows = [
        (own.hidden, probability, own.history, *own.seen)
        for own, probability in zip(states, belief.probability, strict=True)
    ]
    seen = [f"seen_{seat}" for seat in range(len(states[0].seen))]
    frame = pd.DataFrame(rows, columns=["hidden", "probability", "history", *seen])
    return frame.sort_values("probability", ascending=False, kind="stable", ignore_index=True)


def likeliest(tracker: Tracker) -> list[tuple[str, float]]:
    """For showing: whole possibilities if there are few, and else each doubtful action's probability."""
    particles, totals = tracker.posterior(), defaultdict[str, float](float)
    whole = tracker.exact and len(particles) <= MOST_JOINT
    for (_, hidden), probability in zip(_named(tracker), particles.probability.tolist(), strict=True):
        for label in [", ".join(hidden) or NOTHING] if whole else dict.fromkeys(hidden):
            totals[label] += probability
    doubtful = [own for own in totals.items() if whole or own[1] < 1 - 1e-9]
    return sorted(doubtful or [(NOTHING, 1.0)], key=lambda own: -round(own[1], 9))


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


def _checked(given: Any, situation: Situation) -> list[float]:
    if isinstance(given, Mapping):
        given = [given.get(name, 0) for name in situation.actions]
    values = np.asarray(given, dtype=float)
    if values.shape != (len(situation.actions),) or not (values >= 0).all() or not 0 < values.sum() < np.inf:
        raise InputError(f"the model must give a probability to each of {situation.actions}, not {given!r}")
    return (values / values.sum()).tolist()


def _named(tracker: Tracker) -> list[tuple[tuple[str, ...], list[str]]]:
    """For each particle, the names of all its actions and of the hidden ones.

    A step is known by its mover and how many that mover made before, since histories differ in length.
    """
    explainer, histories = tracker.explainer, tracker.particles.samples
    known: dict[History, dict[Any, str]] = {}
    paths = []
    for history in histories:
        made: Counter[int] = Counter()
        path = []
        for step in history.steps():
            if (start := step.start) not in known:
                actions = explainer.options(start)[0]
                if start.mover == tracker.trail.seat:
                    actions = tracker.trail.sights[start.position].actions
                known[start] = dict(zip(actions, explainer.rules.names(start.state, actions), strict=True))
            made[start.mover] += 1
            sure = tracker.exact or start.mover == tracker.trail.seat or explainer.is_evident(step)
            path.append(((start.mover, made[start.mover], known[start][step.action]), sure))
        paths.append(path)
    uses = Counter(step for path in paths for step, _ in path)
    return [
        (
            tuple(step[2] for step, _ in path),
            [step[2] for step, sure in path if not sure or uses[step] < len(paths)],
        )
        for path in paths
    ]
