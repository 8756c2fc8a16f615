"""A Python bot's end of the line protocol. It runs in the bot's process."""

import json
import sys
from inspect import signature
from typing import Any

import numpy as np

from battlebayes.arena.bots.host import Line, seed_globals
from battlebayes.turns.definition.view import View


class Interpreter:
    """A method for each line of the protocol."""

    def __init__(self, bot: Any, line: Line) -> None:
        self.bot, self.line = bot, line

    def on_game(self, _: str) -> None:
        for method in ["act"] + ["finish"] * hasattr(self.bot, "finish"):
            try:
                signature(getattr(self.bot, method)).bind("view")
            except (AttributeError, TypeError):
                sys.exit(f"{type(self.bot).__name__} needs a method of this form: def {method}(self, view)")

    def on_seats(self, _: str) -> None:
        pass

    def on_start(self, rest: str) -> None:
        seed, self.seat = map(int, rest.split())
        self.rng = np.random.default_rng(seed)
        seed_globals(seed)

    def on_seen(self, rest: str) -> None:
        self.seen = json.loads(rest)

    def on_actions(self, rest: str) -> None:
        self.actions = tuple(json.loads(rest))

    def on_act(self, _: str) -> None:
        self.line.write("act", self.bot.act(View(self.seat, self.seen, self.actions, self.rng)))

    def on_payoff(self, rest: str) -> None:
        if hasattr(self.bot, "finish"):
            self.bot.finish(View(self.seat, self.seen, (), self.rng, float(rest)))

    def on_end(self, _: str) -> None:
        pass
