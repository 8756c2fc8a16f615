"""A board as one character for each cell, which the terminal and the browser both draw."""

from collections.abc import Iterable

from battlebayes.game import Move, Rules
from battlebayes.inference import FleetBelief
from battlebayes.inference.display import MARKS, SHOT_COLOURS

SHIP = "s"
COLOURS = {SHIP: "#8a97a5", **{mark: SHOT_COLOURS[result] for result, mark in MARKS.items()}}


def board_marks(
    rules: Rules, shots: Iterable[Move], ships: Iterable[int] = (), wrecks: Iterable[int] = ()
) -> str:
    """A key of COLOURS, or a space, for each cell. `wrecks` are the cells of ships known to be sunk."""
    marks = dict.fromkeys(ships, SHIP)
    marks |= {move.cell: MARKS[move.result] for move in shots}
    marks |= dict.fromkeys(wrecks, MARKS["sunk"])
    return "".join(marks.get(cell, " ") for cell in range(rules.cells))


def afloat_in_words(belief: FleetBelief) -> list[str]:
    """The ships not known to be sunk: `cruiser (3)`, or just `3` where the answers name none."""
    rules = belief.rules
    named = rules.named and rules.feedback in ("sunk", "named")
    return [f"{name} ({rules.ships[name]})" if named else str(rules.ships[name]) for name in belief.afloat()]
