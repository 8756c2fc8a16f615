"""How often each type takes each direction.

A direction is told apart by its *context* (how it stands to the sprite's heading and last move) and its
*bearing* (whether it leads toward the avatar). That covers straight flight, chasing and fleeing. Wanderers
also keep a direction for a fixed number of ticks: their *cycle* is the likeliest one, up to `MAX_CYCLE`, in
which they turn only once.
"""

from typing import NamedTuple

import numpy as np

from battlebayes.belief import Belief, Counts
from battlebayes.belief.rates import rate
from learning.yolo.knowledge.observe import tallies as t
from learning.yolo.observation import NIL, STEP_X, STEP_Y, Row

MAX_CYCLE = 20
RANDOM = 0.04
"""A type is random if more than this share of its steps would be guessed wrong."""
HEEDS = 1.5
"""A type heeds the avatar if one bearing pulls it this many times more than another."""
ON_THE_BEAT = 0.9
"""The share of a wanderer's turns that come at one point of its cycle. The rest are misread."""
# Before any are seen, a sprite is expected to keep its heading.
_PRIOR = np.array([0.25] * 4 + [0.7, 0.1, 0.1] * 4)
_CYCLES = np.arange(1, MAX_CYCLE + 1)
_STARTS = _CYCLES.cumsum() - _CYCLES
_PHASES = np.array([np.arange(t.AGES) % cycle == phase for cycle in _CYCLES for phase in range(cycle)], float)
"""The ages of each phase of each cycle."""


class Gait(NamedTuple):
    cycle: int
    rates: np.ndarray
    """By age within the cycle, context and bearing."""
    random: bool
    heeds: bool
    """Whether its steps depend on where the avatar is."""
    style: str
    step: float
    """In cells."""
    period: int
    moves: int
    way: tuple[int, int] | None
    """That of its first step, if it mostly starts with no heading."""


def learn_gait(tally: Row, choices: np.ndarray, caught: bool = False) -> Gait:
    """From one kind's tallies. One that is `caught` by the avatar is never seen to step onto it."""
    if caught:
        choices = choices.copy()
        choices[..., t.ONTO] = 0
    taken, offered = choices["taken"].sum(axis=0), choices["offered"].sum(axis=0)
    by_context = rate(taken.sum(axis=1), offered.sum(axis=1), _PRIOR, 0.5)
    # The pull of a bearing is its steps over those that their contexts would have led one to expect.
    steps, expected = taken.sum(axis=0), by_context @ offered
    pull = rate(steps, expected, 1, 2)
    pull[t.ONTO] = rate(steps[t.ONTO], expected[t.ONTO], pull[t.STRAIGHT_AT], 1)
    heeds = bool(pull.max() > HEEDS * pull.min())
    random = bool(np.minimum(taken, offered - taken).sum() > RANDOM * taken.sum())
    period = max(int(tally["period"]), 1)
    cycle = _cycle(choices, by_context, period) if random else 1
    if cycle == 1:
        rates = rate(taken, offered, np.minimum(by_context[:, None] * pull, 1), 2)[None]
    else:
        phases = _PHASES[_STARTS[cycle - 1] :][:cycle]
        took, offers = (
            np.tensordot(phases, choices[name][: t.AGES], axes=1) for name in ("taken", "offered")
        )
        by_phase = rate(took.sum(axis=2), offers.sum(axis=2), by_context, 1)
        rates = rate(took, offers, np.minimum(by_phase[..., None] * pull, 1), 8)
    style = _style(steps, expected) if random else "on a set course"
    firsts, step = tally["taken"][:NIL], float(tally["step"] / max(tally["step_cell_size"], 1))
    way = int(STEP_X[firsts.argmax()]), int(STEP_Y[firsts.argmax()])
    unaimed = 2 * firsts.sum() > tally["taken"][NIL]
    return Gait(
        cycle, rates, random, heeds, style, step, period, int(tally["moves"]), way if unaimed else None
    )


def _style(steps: np.ndarray, expected: np.ndarray) -> str:
    """From counts by bearing."""
    away, toward = (rate(steps[at].sum(), expected[at].sum(), 1, 1) for at in (t.AWAY, slice(t.ASIDE, None)))
    if toward > 10 * away:
        return "toward the avatar"
    return "away from the avatar" if away > 10 * toward else "at random"


def _cycle(choices: np.ndarray, usual: np.ndarray, period: int) -> int:
    """`usual` is each context's rate.

    A sprite that takes the same route in each episode turns at the same ages too, but at no one phase.
    """
    taken, offered = (_PHASES @ choices[name][: t.AGES].sum(axis=2) for name in ("taken", "offered"))
    base = Belief.from_weights(np.broadcast_to(np.stack([usual, 1 - usual], axis=-1), (*taken.shape, 2)))
    by_phase = Counts(base, 1, np.stack([taken, offered - taken], axis=-1)).log_evidence().sum(axis=1)
    # A new direction shows at the next step, which may be up to a period later.
    turns = np.split(taken[:, t.ABOUT : t.ABOUT + 2].sum(axis=1), _STARTS[1:])
    regular = [sum(sorted(one.tolist())[-period:]) >= ON_THE_BEAT * one.sum() for one in turns]
    cycles = Belief(np.where(regular, -_CYCLES, -np.inf)).condition(np.add.reduceat(by_phase, _STARTS))
    return int(_CYCLES[cycles.probability.argmax()])


UNKNOWN_GAIT = learn_gait(t.Tallies.blank(1).kinds[0], t.Tallies.blank(1).choices[0])
