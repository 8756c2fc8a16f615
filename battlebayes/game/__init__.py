"""Battleship.

Each player hides a fleet of straight ships on a grid. The players take turns to shoot at the other's
grid, and the first to hit every ship's every cell wins. `Rules` says how close ships may lie, how many
shots a turn holds and what a shooter is told. `shared_board` has the variant 471.

cell       a square, numbered `row * cols + col` and named as in `E5`
placement  where one ship lies, numbered by its top or left cell, plus `rules.cells` if it runs down
layout     one placement for each ship, in the order of `rules.ships`
fleet      a layout that has been checked against its rules
hull       the cells that one ship covers
move       a shot with the answer that it got
salvo      several shots that are all named before any is answered
"""

from battlebayes.game.duel import Duel
from battlebayes.game.fleet import Fleet
from battlebayes.game.move import Move
from battlebayes.game.referee import Referee
from battlebayes.game.rules import Rules

__all__ = ["Duel", "Fleet", "Move", "Referee", "Rules"]
