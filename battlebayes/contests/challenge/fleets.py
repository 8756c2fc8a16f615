"""A person's games against `bayes` in which each side hides a fleet."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np

from battlebayes.arena.game import Record
from battlebayes.contests.challenge.base import OVER, PLACING, PLAYING, Challenge, hulls_of
from battlebayes.contests.marks import afloat_in_words, board_marks
from battlebayes.game import Duel, Fleet, Move
from battlebayes.game.board import board_of
from battlebayes.game.fleet import add_ship, parse_placement
from battlebayes.game.saved_games import game_record
from battlebayes.game.shared_board import Entry
from battlebayes.inference import FleetBelief
from battlebayes.inference.uniform import UniformLayouts
from battlebayes.support.seeds import derived_seed


class FleetChallenge(Challenge):
    """Each side hides a fleet. Call `place` or `place_rest`, then `begin`, then `fire` until it is over."""

    _duel: Duel
    _placed: dict[int, int]
    _log: list[Entry]

    @property
    def placed(self) -> dict[int, int]:
        """The placement of each of the person's ships so far, by the ship's index."""
        return dict(enumerate(self._saved().fleet(self.seat).layout)) if self.phase == OVER else self._placed

    @property
    def shots_due(self) -> int:
        """How many cells `fire` takes now."""
        return self._duel.shots_due if self.phase == PLAYING else 0

    @property
    def log(self) -> list[Entry]:
        return self._saved().log() if self.phase == OVER else list(self._log)

    def place(self, ship: str, cell: str, direction: str = "") -> None:
        """Put a ship down by its top or left cell, `across` or `down`, or move it there."""
        self._require(PLACING)
        index, placement = parse_placement(self.rules, ship, cell, direction, self._placed)
        placed = {own: place for own, place in self._placed.items() if own != index}
        add_ship(self.rules, placed, index, placement)
        self._placed = placed
        self._took("place", self.rules.names[index], cell, direction)

    def lift(self, ship: str) -> None:
        """Take a ship off the board again."""
        self._require(PLACING)
        self._placed.pop(self.rules.names.index(self.rules.ship(ship)), None)
        self._took("lift", ship)

    def place_rest(self) -> None:
        """Place the ships that are left at random."""
        self._require(PLACING)
        board = board_of(self.rules)
        allowed = board.fits.copy()
        for ship, placement in self._placed.items():
            allowed[ship] = np.arange(allowed.shape[1]) == placement
        rng = np.random.default_rng(derived_seed(self.seed, "placing", self.number, len(self._steps)))
        fleet = Fleet(self.rules, UniformLayouts(board, allowed).draw(1, rng)[0])
        for name, place in fleet.to_dict().items():
            self.place(name, *place.split())

    def begin(self) -> list[Entry]:
        """Start shooting, once every ship is placed. Returns `bayes`'s first moves, if it moves first."""
        self._require(PLACING)
        own = Fleet.from_placed(self.rules, self._placed)
        hiding = self._game.start(self._seats(), self._chance())
        hidden = self._opponent.hider.hide(hiding[1 - self.seat])
        self._duel, self.phase = Duel([hidden, own] if self.seat else [own, hidden]), PLAYING
        self._reply()
        self._took("begin")
        return self.log

    def fire(self, *cells: str) -> list[Entry]:
        """Shoot at `shots_due` cells. Returns these moves, answered, and any of `bayes` after them."""
        self._require(PLAYING)
        before = len(self._log)
        self._shoot([self.rules.cell(cell) for cell in cells])
        self._reply()
        self._took("fire", *cells)
        return self._log[before:]

    def shots(self, seat: int) -> list[Move]:
        """What one seat has fired in this game."""
        return [move for _, own, move in self.log if own == seat]

    def opponent_belief(self) -> FleetBelief:
        """Where `bayes` believes the person's ships to be. It rests on nothing that the person cannot see."""
        self._require(PLAYING)
        return self._opponent.shooter.belief

    def view(self) -> dict[str, Any]:
        board, hidden = board_of(self.rules), self.hidden_fleet()
        hulls = [board.cells(*own) for own in self.placed.items()]
        incoming, fired = self.shots(1 - self.seat), self.shots(self.seat)
        struck = {move.cell for move in incoming}
        lost = [cell for hull in hulls if struck.issuperset(hull) for cell in hull]
        known = reduce(FleetBelief.after, fired, FleetBelief(self.rules))
        return super().view() | {
            "shots_due": self.shots_due,
            "fleet": hulls_of(self.rules, self.placed),
            "own_marks": board_marks(self.rules, incoming, chain(*hulls), lost),
            "marks": board_marks(self.rules, known.marked_shots(), hidden.ship_at() if hidden else ()),
            "afloat": afloat_in_words(known),
        }

    def _begin(self) -> None:
        self.phase, self._placed, self._log = PLACING, {}, []

    def _replayable(self) -> dict[str, Callable[..., object]]:
        return {"place": self.place, "lift": self.lift, "begin": self.begin, "fire": self.fire}

    def _record(self) -> Record:
        return game_record(self._duel)

    def _shoot(self, cells: Sequence[int]) -> list[Move]:
        turn, seat = self._duel.round, self._duel.seat
        moves = self._duel.fire(cells)
        self._log += [Entry(turn, seat, move) for move in moves]
        return moves

    def _reply(self) -> None:
        duel, shooter = self._duel, self._opponent.shooter
        while duel.winner is None and duel.seat != self.seat:
            for move in self._shoot(shooter.choose(duel.shots_due)):
                shooter.observe(move)
        if duel.winner is not None:
            self._end(winner=duel.winner)
