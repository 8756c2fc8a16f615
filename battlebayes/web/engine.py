"""The solver does one thing at a time, so the server's threads take turns at it."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from battlebayes.contests.advice import Advice
from battlebayes.game import Rules
from battlebayes.players import make_player

WARMED = ("classic", "sea8")
"""Between them they use the kernels of every preset."""


class Engine(logging.Handler):
    """`compiling` says whether the turn in hand is compiling kernels, which it hears from their log."""

    def __init__(self) -> None:
        super().__init__()
        self.compiling, self._turn = False, threading.Lock()

    def emit(self, record: logging.LogRecord) -> None:
        self.compiling = True

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._turn:
            logger = logging.getLogger("battlebayes.compiling")
            logger.setLevel(logging.INFO)
            logger.addHandler(self)
            try:
                yield
            finally:
                logger.removeHandler(self)
                self.compiling = False

    def warm_up(self) -> None:
        for rules in map(Rules.load, WARMED):
            with self.turn():
                make_player("bayes", rules).shooter.prepare()
                Advice(rules).view()
