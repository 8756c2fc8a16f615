"""A board as one character for each cell, which the terminal and the browser both draw."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from battlebayes.game import Move, Rules
from battlebayes.inference import FleetBelief
from battlebayes.inference.display import MARKS, SHOT_COLOURS

SURE = 1e-9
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


def wreck_cells(belief: FleetBelief) -> list[int]:
    """The cells that surely belong to a sunk ship."""
    sunk = belief.posterior.placements * (belief.evidence.intact == 0)
    return np.flatnonzero(belief.evidence.board.per_cell(sunk) > 1 - SURE).tolist()


def afloat_in_words(belief: FleetBelief) -> list[str]:
    """The ships still to be sunk: `cruiser (3)`, or just `3` where answers name none. A `?` marks doubt."""
    rules, expected = belief.rules, defaultdict[str, float](float)
    chances = (belief.posterior.placements * (belief.evidence.intact > 0)).sum(axis=1)
    for (name, length), chance in zip(rules.ships.items(), chances, strict=True):
        named = rules.named and rules.feedback in ("sunk", "named")
        expected[f"{name} ({length})" if named else str(length)] += chance
    return [
        ship + "?" * bool(count - index < 1 - SURE)
        for ship, count in expected.items()
        for index in range(math.ceil(count - SURE))
    ]
