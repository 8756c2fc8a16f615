"""Battleship 471: one hidden fleet, and one or two players who score points on it.

In its turn a player may take one peek, one shot and one block, in any order. It sees each result at once;
the opponent sees only the actions. A peek is a noisy look at a cell. A shot costs points and a hit earns
more. A block makes the opponent's actions on a cell invalid until the blocker's next turn, and nobody blocks
the same cell in two turns running. An invalid action costs nothing, but is used up. The game ends when the
fleet is sunk, after a round without a valid peek or shot, or when the rounds run out.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from battlebayes.belief import Belief
from battlebayes.game.fleet import Fleet
from battlebayes.game.move import BLOCK, INVALID, PEEK, SHOOT, Move, percent_destroyed
from battlebayes.game.rules import Rules


class Entry(NamedTuple):
    round: int
    seat: int
    move: Move


class PublicState:
    """What everyone can see: whose turn it is, and which actions are valid. Players keep one too."""

    def __init__(self, rules: Rules) -> None:
        assert rules.points
        self.rules, self.points = rules, rules.points
        self.unshot = np.ones(rules.cells, bool)
        self.blocks: dict[int, int | None] = {0: None, 1: None}
        self.seat = 0
        self.last_block: int | None = None
        self.used: set[str] = set()

    def begin_turn(self, seat: int) -> None:
        self.seat, self.last_block, self.used = seat, self.blocks[seat], set()
        self.blocks[seat] = None

    @property
    def blocked(self) -> int | None:
        """The cell that is closed to the player whose turn it is."""
        return self.blocks[1 - self.seat]

    def is_valid(self, move: Move) -> bool:
        if move.action in self.used or not 0 <= move.cell < self.rules.cells or move.cell == self.blocked:
            return False
        if move.action == PEEK:
            return move.cost in self.points.peek_costs
        return bool(self.unshot[move.cell]) if move.action == SHOOT else move.cell != self.last_block

    def take(self, move: Move) -> bool:
        """Note an action, and say whether it was valid."""
        valid = self.is_valid(move)
        self.used.add(move.action)
        if valid and move.action == SHOOT:
            self.unshot[move.cell] = False
        if valid and move.action == BLOCK:
            self.blocks[self.seat] = move.cell
        return valid


class SharedReferee:
    """Keeps the fleet and the scores.

    >>> rules = Rules(rows=1, cols=3, ships={"tug": 2}, points={})
    >>> referee = SharedReferee(Fleet.from_dict(rules, {"tug": "A2 across"}), 2, np.random.default_rng(0))
    >>> referee.next_turn(), referee.act(Move(1)).text(rules), referee.act(Move(2)).result, referee.scores
    (0, 'A2 hit tug 50%', 'invalid', [20, 0])
    """

    def __init__(self, fleet: Fleet, seats: int, rng: np.random.Generator) -> None:
        self.rules, self.table = fleet.rules, PublicState(fleet.rules)
        self.scores = [0] * seats
        self.log: list[Entry] = []
        self.round, self.sunk = 0, False
        self._turns, self._last_active_round = 0, 0
        self._ship_at, self._damage, self._rng = fleet.ship_at(), [0] * len(fleet.layout), rng

    def next_turn(self) -> int | None:
        """Begin the next turn and return its seat, or None if the game is over."""
        rounds, seat = divmod(self._turns, len(self.scores))
        out_of_rounds = rounds >= self.table.points.rounds_per_cell * self.rules.cells
        if self.sunk or out_of_rounds or self._last_active_round < rounds:
            return None
        self._turns, self.round = self._turns + 1, rounds + 1
        self.table.begin_turn(seat)
        return seat

    def act(self, action: Move) -> Move:
        """The action with its result."""
        move = action.unseen()
        if self.sunk or not self.table.take(move):
            move = move._replace(result=INVALID)
        elif move.action != BLOCK:
            move = self._peek(move) if move.action == PEEK else self._shoot(move)
            self._last_active_round = self.round
        self.log.append(Entry(self.round, self.table.seat, move))
        return move

    def _peek(self, move: Move) -> Move:
        assert move.cost is not None
        self.scores[self.table.seat] -= move.cost
        ships = len(self._damage)
        chances = self.table.points.peek_table(move.cost, ships)[self._ship_at.get(move.cell, ships)]
        name = (*self.rules.names, "")[Belief.from_weights(chances).sample(self._rng)]
        return move._replace(result="hit" if name else "miss", ship=name)

    def _shoot(self, move: Move) -> Move:
        points, seat = self.table.points, self.table.seat
        self.scores[seat] -= points.shot_cost
        if move.cell not in self._ship_at:
            return Move(move.cell, "miss")
        ship = self._ship_at[move.cell]
        self._damage[ship] += 1
        damage, length = self._damage[ship], self.rules.lengths[ship]
        self.scores[seat] += points.hit_reward + (damage == length) * points.sinking_reward * length
        self.sunk = tuple(self._damage) == self.rules.lengths
        result = "sunk" if damage == length else "hit"
        return Move(move.cell, result, self.rules.names[ship], percent=percent_destroyed(damage, length))
