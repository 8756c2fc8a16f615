"""A team in a process of its own, as the arena sees it. The manual gives the lines that pass."""

import json
import math

import numpy as np

from battlebayes.arena.bots.process import BotProcess
from battlebayes.support.errors import InputError
from learning.tag.game.rules import STATES, Briefing, View
from learning.tag.game.styles import Style, restyled
from learning.tag.teams.base import Team

WORDS = {"stand": (0.0, 0.0), "steer": (math.nan, math.nan)}


def greeting(briefing: Briefing) -> list[str]:
    return [f"rule {name} {json.dumps(value)}" for name, value in briefing._asdict().items()]


class OutsideTeam(Team):
    def __init__(self, process: BotProcess) -> None:
        self.process = process

    def start(self, side: int, briefing: Briefing, rng: np.random.Generator) -> None:
        super().start(side, briefing, rng)
        self._told = 0
        words = self.process.ask(f"start {STATES[side]} {rng.integers(2**32)}", ["ready"])
        with self.process.judging(words):
            self.styles = (restyled(Style(), words[1:]),) * 2

    def headings(self, view: View) -> np.ndarray:
        self._tell(view)
        words = self.process.ask(f"move {view.tick}", ["headings"])
        with self.process.judging(words):
            if len(words) - 1 != len(view.own):
                raise InputError(f"give a heading for each of the {len(view.own)} players, frozen ones too")
            return np.array([_heading(word) for word in words[1:]])

    def finish(self, view: View) -> None:
        self._tell(view)
        self.process.tell("finish", view.tick)

    def _tell(self, view: View) -> None:
        for call in view.calls[self._told :]:
            self.process.tell("call", *call.ravel().tolist())
        self._told = len(view.calls)
        self.process.tell("own", *view.own.ravel().tolist())
        self.process.tell("walls", *view.walls.tolist())


def _heading(word: str) -> tuple[float, float]:
    try:
        if word in WORDS or math.isfinite(angle := float(word)):
            return WORDS.get(word) or (math.cos(angle), math.sin(angle))
    except ValueError:
        pass
    raise InputError(f"a heading is an angle in radians, stand or steer, not {word!r}")
