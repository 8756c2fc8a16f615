"""The team that learns how the other side steers, and plans against its forecasts.

Every third tick it draws a few scenarios from its model (positions, styles and luck), and improves its plans
by playing them out for four or five seconds. Cutting off and the timing of a rescue come from that search.
"""

from typing import NamedTuple

import numpy as np

from learning.tag.game.records import named, plain, width
from learning.tag.game.rules import FREE, IT, STATES, Briefing, View
from learning.tag.game.styles import Style
from learning.tag.opponents.model import OpponentModel
from learning.tag.teams.base import Team
from learning.tag.teams.planning import DICE, Values, age_plans, first_plans, improve

THINK_EVERY = 3
HYPOTHESES, MEMORY = 128, 40
"""Ticks between searches, and a smaller opponent model than usual: both keep play faster than real time."""


class Outlook(NamedTuple):
    scenarios: int
    ticks: int
    trials: int
    values: Values
    habit: np.ndarray
    """The style in which a player steers when its plan says nothing else."""


OUTLOOKS = {
    IT: Outlook(
        scenarios=12,
        ticks=55,
        trials=300,
        values=Values(free=0.0, lead=400.0, half_lead=100.0, frozen=0.0, caught=250.0, caution=0.0),
        habit=Style(guard=0.1, spacing=1, wall=0.35, exponent=1.7, noise=0).to_array(),
    ),
    FREE: Outlook(
        scenarios=4,
        ticks=40,
        trials=60,
        values=Values(free=20.0, lead=20.0, half_lead=10.0, frozen=20.0, caught=300.0, caution=0.5),
        habit=Style(spacing=0.15, wall=0.6, inertia=0.3, noise=0).to_array(),
    ),
}


class Bayes(Team):
    """`models["it"]` is what it has learned of chasers, and `models["free"]` of runners."""

    def __init__(self, learn: bool = True, prior: OpponentModel | None = None) -> None:
        self.learns = learn
        self.models = {
            name: OpponentModel(name, size=HYPOTHESES, memory=MEMORY, learn=learn) for name in STATES[:2]
        }
        if prior is not None:
            for name in (STATES[side] for side in prior.sides):
                self.models[name].remember(name, prior.counts(name).observed)

    def start(self, side: int, briefing: Briefing, rng: np.random.Generator) -> None:
        super().start(side, briefing, rng)
        self._model, self._plans = self.models[STATES[1 - side]], first_plans(briefing.it + briefing.free)
        self._model.start(briefing, rng)

    def headings(self, view: View) -> np.ndarray:
        self._model.observe(view)
        outlook, members = OUTLOOKS[self.side], self.briefing.members(self.side)
        if view.tick % THINK_EVERY:
            outlook = outlook._replace(scenarios=1, ticks=1, trials=0)
        scenarios = self._model.scenarios(outlook.scenarios, outlook.ticks, self.rng, view)
        plain(scenarios.styles)[:, members] = outlook.habit
        dice = named(self.rng.random((outlook.trials, width(DICE))), DICE)
        headings = improve(self._plans, self.side, scenarios, self.briefing, dice, outlook.values)
        age_plans(self._plans)
        return np.nan_to_num(plain(headings)[members])

    def finish(self, view: View) -> None:
        self._model.observe(view)
        self._model.finish()
