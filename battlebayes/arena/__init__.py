"""Round robins of any two-player game. The arena knows a game only through the `Game` protocol."""

from battlebayes.arena.game import Game
from battlebayes.arena.run import Run, load_run
from battlebayes.arena.runner import round_robin

__all__ = ["Game", "Run", "load_run", "round_robin"]
