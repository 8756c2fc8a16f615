"""Why an answer cannot be right, in words that help to find the slip."""

from collections.abc import Sequence
from functools import reduce

from battlebayes.game import Move
from battlebayes.game.move import RESULTS
from battlebayes.inference import FleetBelief
from battlebayes.inference.evidence import Evidence
from battlebayes.support.errors import Contradiction

SUSPECTS = 4
"""How many of the nearest earlier shots are tried with another answer. Each try solves the position."""


def explanation(belief: FleetBelief, moves: Sequence[Move]) -> str:
    """About the first of `moves` that no fleet agrees with."""
    for move in moves:
        if move.fired and not belief.unshot[move.cell]:
            if not _fits(belief, move):
                return f"{belief.rules.cell_names[move.cell]} is given two answers"
        elif _fits(belief, move):
            belief = belief.after(move)
        else:
            break
    text = f"'{move.text(belief.rules)}' is impossible: {_cause(belief, move)}"
    if slip := _earlier_slip(belief, move):
        text += f". If an earlier answer was wrong, this would do: fix {slip.text(belief.rules)}"
    return text


def _fits(belief: FleetBelief, move: Move) -> bool:
    try:
        belief.checked(move)
    except Contradiction:
        return False
    return True


def _cause(belief: FleetBelief, move: Move) -> str:
    if move.result == "miss":
        return "a ship must lie there"
    if move.ship and any(own.result == "sunk" and own.ship == move.ship for own in belief.moves):
        return f"{move.ship} has been sunk already"
    possible = [result for result in ("hit", "sunk") if _fits(belief, Move(move.cell, result))]
    if not possible:
        return "no ship can lie there" + _contact(belief, move.cell)
    if move.result in possible:
        return f"{move.ship or 'that ship'} does not fit there with the other answers"
    return (
        "a hit there would sink a ship" if move.result == "hit" else "no ship can be complete with that shot"
    )


def _contact(belief: FleetBelief, cell: int) -> str:
    reach = belief.evidence.board.clearance
    near = any(
        _squared_distance(belief, cell, own.cell) <= reach for own in belief.shots if own.result != "miss"
    )
    return ", since ships may not touch" * near


def _squared_distance(belief: FleetBelief, first: int, second: int) -> int:
    cols = belief.rules.cols
    return (first // cols - second // cols) ** 2 + (first % cols - second % cols) ** 2


def _earlier_slip(belief: FleetBelief, move: Move) -> Move | None:
    """Another answer to one nearby shot, with which all the moves would agree."""
    answered = [own for own in reversed(belief.shots) if own.result in RESULTS]
    answered.sort(key=lambda own: _squared_distance(belief, own.cell, move.cell))
    for suspect in answered[:SUSPECTS]:
        for other in (Move(suspect.cell, result) for result in RESULTS if result != suspect.result):
            moves = (other if own == suspect else own for own in belief.moves)
            try:
                belief.given(reduce(Evidence.after, moves, Evidence.empty(belief.rules))).checked(move)
            except Contradiction:
                continue
            return other
    return None
