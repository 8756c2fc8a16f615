"""The arena's end of the line protocol for turn-based games."""

import json

from battlebayes.arena.bots.process import BotProcess
from battlebayes.support.errors import InputError
from battlebayes.turns.definition.referee import Player
from battlebayes.turns.definition.trail import Trail
from battlebayes.turns.definition.view import View


class OutsidePlayer(Player):
    def __init__(self, process: BotProcess) -> None:
        self.process = process

    def begin(self, seat: int, seed: int) -> None:
        self.process.tell("start", seed, seat)

    def choose(self, view: View, trail: Trail) -> int:
        self.process.tell("seen", json.dumps(view.seen))
        self.process.tell("actions", json.dumps(view.actions))
        words = self.process.ask("act", ["act"])
        with self.process.judging(words):
            if words[1:] not in (legal := [name.split() for name in view.actions]):
                raise InputError(f"the legal actions were {', '.join(view.actions)}")
        return legal.index(words[1:])

    def finish(self, trail: Trail) -> None:
        self.process.tell("seen", json.dumps(trail.sights[-1].seen))
        self.process.tell("payoff", trail.sights[-1].payoff)
