"""What a player could know before each of its shots."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from battlebayes.game import Move, Rules
from battlebayes.game.move import BLOCK, INVALID, UNSEEN
from battlebayes.game.rules import SALVO, UNTIL_MISS
from battlebayes.game.shared_board import Entry
from battlebayes.inference import FleetBelief, Mixture
from battlebayes.players.greedy import effort_in_play


class Side(NamedTuple):
    """One player's part in one game."""

    rules: Rules
    log: Sequence[Entry]
    """In the order played. The other seat's moves matter only under 471, where the board is shared."""
    seat: int = 0
    by_bayes: bool = False
    match: int | str = 0
    game: int | str = 0
    player: str = ""


class Volley(NamedTuple):
    """The shots that were chosen on the same knowledge: one shot, or a whole salvo."""

    turn: int
    before: FleetBelief
    open_cells: np.ndarray
    """The cells that could be shot."""
    moves: list[Move]
    after: list[FleetBelief]
    """The belief after each answer."""


def volleys(side: Side, prior: Mixture | None) -> Iterator[Volley]:
    rules = side.rules
    belief, blocked = FleetBelief(rules, prior, effort=effort_in_play(rules)), dict[int, int]()
    for (turn, seat), entries in groupby(side.log, key=lambda entry: entry[:2]):
        moves = [move for *_, move in entries if move.result != INVALID]
        if seat != side.seat:
            for move in moves if rules.points else ():
                if move.action == BLOCK:
                    blocked[turn + (seat > side.seat)] = move.cell
                elif move.fired and belief.unshot[move.cell]:
                    belief = belief.after(move.unseen())
            continue
        if rules.points and (evidence := belief.evidence.going_on()).wrecked is not None and evidence.cases():
            belief = belief.given(evidence)
        for together in [moves] if rules.turn == SALVO else ([move] for move in moves):
            volley = Volley(turn, belief, belief.unshot, [], [])
            if turn in blocked:
                volley.open_cells[blocked[turn]] = False
            for move in together:
                belief = belief.after(move)
                if move.fired:
                    volley.moves.append(move)
                    volley.after.append(belief)
            if volley.moves:
                yield volley


def log_of_moves(rules: Rules, moves: Sequence[Move], seats: Sequence[int] | None = None) -> list[Entry]:
    """Work out the turns of moves that were written down without them. Salvos are taken to be full.

    Without `seats`, a move with no result is the opponent's, as in a moves file of 471.
    """
    seats = seats or [int(move.result == UNSEEN) for move in moves]
    log, turn, own = [], 1, list[Move]()
    for index, (seat, move) in enumerate(zip(seats, moves, strict=True)):
        if index and seat != seats[index - 1]:
            turn, own = turn + (seat < seats[index - 1]), []
        elif own and _ends_turn(rules, own, move):
            turn, own = turn + 1, []
        own.append(move)
        log.append(Entry(turn, seat, move))
    return log


def _ends_turn(rules: Rules, taken: list[Move], following: Move) -> bool:
    if rules.points:
        return following.action in {move.action for move in taken}
    return taken[-1].result == "miss" if rules.turn == UNTIL_MISS else len(taken) == rules.shots_a_turn
