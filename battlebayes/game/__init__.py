"""Battleship.

Each player hides a fleet of straight ships on a grid. The players take turns to shoot at one cell of
the other's grid, and the first to hit every ship's every cell wins. `Rules` says how close ships may
lie and what a shooter is told. `shared_board` has the variant 471.

cell       a square, numbered `row * cols + col` and named as in `E5`
placement  where one ship lies, numbered by its top or left cell, plus `rules.cells` if it runs down
layout     one placement for each ship, in the order of `rules.ships`
fleet      a layout that has been checked against its rules
move       a shot with the answer that it got
"""

from battlebayes.game.fleet import Fleet
from battlebayes.game.move import Move
from battlebayes.game.referee import Referee
from battlebayes.game.rules import Rules

__all__ = ["Fleet", "Move", "Referee", "Rules"]
