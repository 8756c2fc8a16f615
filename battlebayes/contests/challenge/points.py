"""A person's games of Battleship 471 against `bayes`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from battlebayes.arena.game import Record
from battlebayes.contests.challenge.base import OVER, PLAYING, Challenge
from battlebayes.contests.marks import board_marks
from battlebayes.game import Move
from battlebayes.game.move import ACTIONS, INVALID, PEEK
from battlebayes.game.saved_games import shared_record
from battlebayes.game.shared_board import Entry
from battlebayes.players import battleship471
from battlebayes.support.errors import InputError, one_of


class PointsChallenge(Challenge):
    """Battleship 471. Call `act` up to three times and then `end_turn`, until the game is over."""

    @property
    def log(self) -> list[Entry]:
        entries = self._saved().log() if self.phase == OVER else self._referee.log
        return [
            entry if entry.seat == self.seat else entry._replace(move=entry.move.unseen())
            for entry in entries
            if entry.move.result != INVALID
        ]

    def act(self, action: str, cell: str, cost: int | str | None = None) -> list[Entry]:
        """`peek` at a `cost`, `shoot` or `block`. Returns the new moves; the third action ends the turn."""
        self._require(PLAYING)
        table, before, action = self._referee.table, len(self.log), one_of("action", action, ACTIONS)
        paid = int(one_of("cost", cost, map(str, table.points.peek_costs))) if action == PEEK else None
        if not table.is_valid(move := Move(self.rules.cell(cell), action=action, cost=paid)):
            raise InputError("that action is used up, or the cell is blocked or shot, or was your last block")
        self._referee.act(move)
        self._shown.append(move)
        if self._referee.sunk or len(self._shown) == len(ACTIONS):
            self._hand_over()
        self._took("act", action, cell, paid)
        return self.log[before:]

    def end_turn(self) -> list[Entry]:
        """Returns what the person sees of `bayes`'s turn."""
        self._require(PLAYING)
        before = len(self.log)
        self._hand_over()
        self._took("end_turn")
        return self.log[before:]

    def view(self) -> dict[str, Any]:
        """The score of `bayes` would give its results away, so it is None until the game is over."""
        over, hidden = self.phase == OVER, self.hidden_fleet()
        scores = self.records[-1]["score"] if over else self._referee.scores
        fired = [move for _, _, move in self.log if move.fired]
        return super().view() | {
            "round": None if over else self._referee.round,
            "score": scores[self.seat],
            "opponent_score": scores[1 - self.seat] if over else None,
            "marks": board_marks(self.rules, fired, hidden.ship_at() if hidden else ()),
        }

    def _begin(self) -> None:
        laying, playing = self._chance().spawn(2)
        self._fleet = self._game.generator.hide(np.random.default_rng(laying))
        self._referee, self.phase = battleship471.start(self._fleet, self._seats(), playing), PLAYING
        self._shown: list[Move] = []
        self._reply()

    def _replayable(self) -> dict[str, Callable[..., object]]:
        return {"act": self.act, "end_turn": self.end_turn}

    def _record(self) -> Record:
        beliefs = [player.final_belief() for player in self._seats()]
        return shared_record(self._fleet, self._referee, beliefs)

    def _hand_over(self) -> None:
        self._opponent.watch(self._shown)
        self._shown = []
        self._reply()

    def _reply(self) -> None:
        while (seat := self._referee.next_turn()) not in (None, self.seat):
            battleship471.take_turn(self._referee, self._opponent)
        if seat is None:
            first, second = self._referee.scores
            self._end(winner=None if first == second else int(second > first))
