"""What comes of standing still, as seen in simulation."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from learning.yolo.agent.simulator import ForwardModel, Simulator, Working
from learning.yolo.observation import NIL

SAMPLES = 3
NEAR = 96
"""The ticks within which chance counts. Later on, the samples are only watched for harm."""
LESSON = 32
"""The first ticks of each sample, which teach the knowledge base."""


class Standstill(NamedTuple):
    harmless: int
    """The ticks before any sample ended, or lost points or half its health."""
    chancy: bool
    """Whether the samples differ in where things are."""
    ambient: np.ndarray
    """The kinds that move or appear."""


def try_standing(simulator: Simulator, start: ForwardModel, ticks: int, kinds: int) -> Working[Standstill]:
    harmless, courses, ambient = ticks, set(), np.zeros(kinds, dtype=bool)
    for _ in range(SAMPLES):
        state, course = simulator.fork(start), 0
        for tick in range(ticks):
            score = state.observation.score
            seen = yield from simulator.step(state, NIL, learns=tick < LESSON)
            ambient[seen.kinds[seen.sprites["wait"] == 0]] = True
            if tick < NEAR:
                course = hash((course, seen.sprites["x"].tobytes(), seen.sprites["y"].tobytes()))
            over = seen.facts.outcome or not seen.alive
            if over or seen.score < score or 2 * seen.health < start.observation.health:
                harmless = min(harmless, tick)
            if over or tick >= max(harmless, NEAR):
                break
        courses.add(course)
    return Standstill(harmless, len(courses) > 1, ambient)


def after_standing(simulator: Simulator, start: ForwardModel, ticks: int) -> Working[ForwardModel]:
    """The state after that many ticks, or the last before the game ends."""
    state = simulator.fork(start)
    for _ in range(ticks):
        later = state.copy()
        if (yield from simulator.step(later, NIL, learns=False)).facts.outcome:
            break
        state = later
    return state
