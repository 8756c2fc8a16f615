"""Two players, each shooting at the other's fleet: whose turn it is, and how many shots it holds."""

from collections.abc import Sequence

from battlebayes.game.fleet import Fleet
from battlebayes.game.move import Move
from battlebayes.game.referee import Referee
from battlebayes.game.rules import SALVO, UNTIL_MISS, Rules
from battlebayes.support.errors import InputError


class Duel:
    """A game between the owners of two fleets. Seat 0 moves first.

    >>> rules = Rules(rows=1, cols=4, ships=[2], turn="until-miss")
    >>> duel = Duel([Fleet(rules, [0]), Fleet(rules, [2])])
    >>> [(duel.seat, duel.fire([cell])[0].result) for cell in (2, 0, 0, 1)], duel.winner
    ([(0, 'hit'), (0, 'miss'), (1, 'hit'), (1, 'sunk')], 1)
    """

    def __init__(self, fleets: Sequence[Fleet]) -> None:
        self.rules, self.fleets = fleets[0].rules, fleets
        self.targets = [Referee(fleet) for fleet in reversed(fleets)]
        """For each seat, the referee of the fleet that it shoots at."""
        self.rounds: list[list[int]] = [[], []]
        """For each seat, the round of each of its shots, counted from 1."""
        self.seat, self.round = 0, 1
        self.winner: int | None = None

    @property
    def shots_due(self) -> int:
        """How many cells the seat to move must name before it hears an answer."""
        if self.rules.turn != SALVO:
            return 1
        return min(self.targets[1 - self.seat].afloat, self.rules.cells - len(self.rounds[self.seat]))

    def fire(self, cells: Sequence[int]) -> list[Move]:
        """Answer the seat to move, in the order of `cells`. Shots that are refused change nothing."""
        if self.winner is not None:
            raise InputError("the game is over")
        if len(cells) != (due := self.shots_due):
            raise InputError(f"name {due} cell{'s' * (due > 1)}, not {len(cells)}")
        seat, moves = self.seat, self.targets[self.seat].salvo(cells)
        self.rounds[seat] += [self.round] * due
        if self.targets[seat].finished:
            self.winner = seat
        elif self.rules.turn != UNTIL_MISS or moves[0].result == "miss":
            self.seat, self.round = 1 - seat, self.round + seat
        return moves


def turns_alone(rules: Rules, moves: Sequence[Move]) -> int:
    """The turns that it took to sink a fleet with these shots. Nobody shot back, so every salvo was full."""
    if rules.turn == UNTIL_MISS:
        return 1 + sum(move.result == "miss" for move in moves)
    return -(-len(moves) // rules.shots_a_turn)
