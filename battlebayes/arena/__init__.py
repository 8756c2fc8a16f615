"""Round robins of any game of one to six seats. The arena knows a game only through the protocols in `game`.

entry    a player as the standings name it: built into the game, or an outside bot
table    a set of entries that fills the game's seats
match    games at one table, through which the players keep what they learn
round    as many games running as there are seats, in which each entry has each seat once
batch    the games of a match that one worker plays at one go
fault    a bot's failure, which costs it the game
"""

from typing import TYPE_CHECKING

from battlebayes.support.lazy import lazy_names

if TYPE_CHECKING:
    from battlebayes.arena.bots.spec import Fault, Limits
    from battlebayes.arena.game import Game, GameOptions
    from battlebayes.arena.report.writing import write_report
    from battlebayes.arena.run import Run, load_run
    from battlebayes.arena.runner import round_robin

__all__ = ["Fault", "Game", "GameOptions", "Limits", "Run", "load_run", "round_robin", "write_report"]

__getattr__ = lazy_names(__name__, __all__, ("bots.spec", "game", "run", "runner", "report.writing"))
