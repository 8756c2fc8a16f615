"""How often each type takes each direction.

A direction is told apart by its *context* (how it stands to the sprite's heading and last move) and its
*bearing* (whether it leads toward the avatar). That covers straight flight, chasing and fleeing. Wanderers
also keep a direction for a fixed number of ticks: their *cycle* is the one, up to `MAX_CYCLE`, under which
the counts are most probable.
"""

from typing import NamedTuple

import numpy as np

from battlebayes.belief import Belief, Counts
from learning.yolo.knowledge.observe import tallies as t
from learning.yolo.observation import NIL, STEP_X, STEP_Y, Row

MAX_CYCLE = 20
RANDOM = 0.04
"""A type is random if more than this share of its steps would be guessed wrong."""
# Before any are seen, a sprite is expected to keep its heading.
_PRIOR = np.array([0.25] * 4 + [0.7, 0.1, 0.1] * 4)[:, None]


class Gait(NamedTuple):
    cycle: int
    rates: np.ndarray
    """By age within the cycle, context and bearing."""
    random: bool
    style: str
    step: float
    """In cells."""
    period: int
    moves: int
    way: tuple[int, int] | None
    """That of its first step, if it mostly starts with no heading."""


def _counts(tally: np.ndarray, base: np.ndarray, strength: float) -> Counts:
    """From a tally whose last axis holds the chances and the steps taken."""
    rate = np.broadcast_to(base, tally.shape[:-1])
    observed = np.stack([tally[..., 1], tally[..., 0] - tally[..., 1]], axis=-1)
    return Counts(Belief.from_weights(np.stack([rate, 1 - rate], axis=-1)), strength, observed)


def _rate(tally: np.ndarray, base: np.ndarray, strength: float) -> np.ndarray:
    return _counts(tally, base, strength).predict().probability[..., 0].clip(1e-9, 1 - 1e-9)


def _fold(choices: np.ndarray, cycle: int) -> np.ndarray:
    phase = np.arange(t.AGES) % cycle == np.arange(cycle)[:, None]
    return np.tensordot(phase, choices[: t.AGES].astype(float), axes=1)


def learn_gait(tally: Row, choices: np.ndarray) -> Gait:
    """From one kind's tallies."""
    firsts, step = tally["taken"][:NIL], float(tally["step"] / max(tally["step_cell_size"], 1))
    way = int(STEP_X[firsts.argmax()]), int(STEP_Y[firsts.argmax()])
    unaimed = 2 * firsts.sum() > tally["taken"][NIL]
    steering = _steering(choices[..., None].view(int))
    return Gait(*steering, step, max(int(tally["period"]), 1), int(tally["moves"]), way if unaimed else None)


def _steering(choices: np.ndarray) -> tuple[int, np.ndarray, bool, str]:
    pooled = choices.sum(axis=0)
    by_context = _rate(pooled.sum(axis=1, keepdims=True), _PRIOR, 0.5)
    rates = _rate(pooled, by_context, 2)
    misses = np.minimum(pooled[..., 1], pooled[..., 0] - pooled[..., 1]).sum()
    away, toward = (_rate(part.sum(axis=(0, 1)), np.array(0.25), 4) for part in np.split(pooled, [1], axis=1))
    if misses <= RANDOM * pooled[..., 1].sum():
        return 1, rates[None], False, "on a set course"
    style = (
        "toward the avatar"
        if toward > 10 * away
        else "away from the avatar"
        if away > 10 * toward
        else "at random"
    )
    seen = pooled[..., 0] > 0
    cycles = range(1, MAX_CYCLE + 1)
    evidence = [
        _counts(_fold(choices[:, seen], cycle), rates[seen], 1).log_evidence().sum() for cycle in cycles
    ]
    cycle = cycles[Belief(-np.array(cycles)).condition(evidence).probability.argmax()]
    folded = _fold(choices, cycle)
    if cycle == 1:
        return 1, rates[None], True, style
    return cycle, _rate(folded, _rate(folded.sum(axis=2, keepdims=True), by_context, 1), 8), True, style


UNKNOWN_GAIT = learn_gait(t.Tallies.blank(1).kinds[0], t.Tallies.blank(1).choices[0])
