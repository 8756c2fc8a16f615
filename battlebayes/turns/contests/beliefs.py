"""What a seat should believe about the steps of a game that it could not see."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from battlebayes.belief import Belief, Particles
from battlebayes.support.errors import whole_number
from battlebayes.turns.definition.loading import load_rules
from battlebayes.turns.definition.trail import Position
from battlebayes.turns.inference.histories import History, LostBelief, Policy
from battlebayes.turns.inference.tracking import FOR_STUDY, Effort, Tracker
from battlebayes.turns.opponents.policies import policy_of

if TYPE_CHECKING:
    import pandas as pd

NOTHING = "nothing hidden"
MOST_JOINT = 50
"""With more possibilities than this, a summary shows single hidden actions in place of whole ones."""
SHOWN = 6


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


class Summary(NamedTuple):
    """A belief, in brief."""

    kind: str
    """`exact`, `particles`, or why there is none."""
    possibilities: int = 0
    entropy: float = np.nan
    likeliest: Sequence[tuple[str, float]] = ()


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
    `particles` asks for that many even so. Raises LostBelief if no particle can be found. A seat that is
    waiting is taken to know whose turn it is, but not how many steps have passed unseen.

    `model` says how the other seats act: `"equilibrium"` (the default in a listed game), `"random"` (the
    default in a larger one), `Habits` or their file, or a function. That takes a `Situation`, and returns
    the probabilities of its actions, as a list or by name.
    """
    rules, effort = load_rules(rules), FOR_STUDY
    position, seat = Position.after(rules, history), whole_number("the seat", seat, 0, rules.seats - 1)
    if particles is not None:
        effort = effort._replace(listed=0, particles=whole_number("particles", particles, 1, 1_000_000))
    return described(Onlooker(policy_of(rules, model), effort, seed).tracker(position, seat))


class Onlooker:
    """Follows the seats' beliefs as one game goes on."""

    def __init__(self, policy: Policy | None, effort: Effort, seed: int) -> None:
        self.policy, self.effort, self.seed = policy, effort, seed
        self._trackers: dict[int, Tracker] = {}
        self._lost: set[int] = set()

    def tracker(self, position: Position, seat: int) -> Tracker:
        """Its particles are the seat's posterior at that position."""
        if seat not in self._trackers:
            trail, rng = position.trails[seat], np.random.default_rng([self.seed, seat])
            self._trackers[seat] = Tracker(position.rules, trail, self.policy, rng, self.effort)
        return self._trackers[seat].while_waiting(position.mover)

    def summary(self, position: Position, seat: int) -> Summary:
        if position.rules.opaque:
            return Summary("unknown")
        if seat in self._lost:
            return Summary("lost")
        try:
            tracker = self.tracker(position, seat)
        except LostBelief:
            if self._trackers[seat].is_behind:  # Searching again at every turn would take minutes.
                self._lost.add(seat)
            return Summary("lost")
        entropy = float(tracker.particles.belief.entropy()) if tracker.exact else np.nan
        kind = "exact" if tracker.exact else "particles"
        return Summary(kind, len(tracker.particles), entropy, _likeliest(tracker)[:SHOWN])


def described(tracker: Tracker) -> Belief | Particles:
    """The tracker's posterior, over Possibilities."""
    particles, rules = tracker.particles, tracker.explainer.rules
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
    """A row for each possibility, likeliest first.

    The columns are `hidden`, `probability` and `history`, and `seen_0` and so on for what each seat has seen.
    """
    import pandas as pd

    states: Any = belief.states if isinstance(belief, Belief) else belief.samples
    rows = [
        (own.hidden, probability, own.history, *own.seen)
        for own, probability in zip(states, belief.probability, strict=True)
    ]
    seen = [f"seen_{seat}" for seat in range(len(states[0].seen))]
    frame = pd.DataFrame(rows, columns=["hidden", "probability", "history", *seen])
    return frame.sort_values("probability", ascending=False, kind="stable", ignore_index=True)


def _likeliest(tracker: Tracker) -> list[tuple[str, float]]:
    """For showing: whole possibilities if there are few, and else each doubtful action's probability."""
    particles, totals = tracker.particles, defaultdict[str, float](float)
    whole = tracker.exact and len(particles) <= MOST_JOINT
    for (_, hidden), probability in zip(_named(tracker), particles.probability.tolist(), strict=True):
        for label in [", ".join(hidden) or NOTHING] if whole else dict.fromkeys(hidden):
            totals[label] += probability
    doubtful = [own for own in totals.items() if whole or own[1] < 1 - 1e-9]
    return sorted(doubtful or [(NOTHING, 1.0)], key=lambda own: -round(own[1], 9))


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
