"""Habits that need no history: one game can reveal them, and a hider may pick a new one each game."""

from functools import lru_cache

from battlebayes.game import Rules
from battlebayes.game.board import DIRECTIONS, board_of
from battlebayes.inference import Habit
from battlebayes.inference.habit import NO_HABIT
from battlebayes.priors.traits import HALVES, QUARTERS, RIM, parts_of, wholly_in

LOG_WEIGHT = 5.0
STOCK_SHARES = {
    NO_HABIT: 0.79,
    f"all in {RIM}": 0.04,
    **{f"all in {part}": 0.002 for part in (*HALVES, *QUARTERS)},
    **{f"all {direction}": 0.002 for direction in DIRECTIONS},
}


@lru_cache(maxsize=8)
def stock_habits(rules: Rules) -> dict[str, Habit]:
    board = board_of(rules)
    masks = {f"all in {part}": wholly_in(board, cells) for part, cells in parts_of(rules).items()}
    masks |= {f"all {direction}": board.down == down for down, direction in enumerate(DIRECTIONS)}
    return {NO_HABIT: Habit(rules)} | {
        name: Habit(rules, name, LOG_WEIGHT * mask) for name, mask in masks.items()
    }
