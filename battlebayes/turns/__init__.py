"""Any turn-based game of hidden information, from its rules alone: beliefs, opponent models and players.

seat        a place at the table, numbered from 0
history     the actions of a game so far, chance's too
trail       what one seat has seen and done
situation   a seat, what it has seen, and its legal actions
policy      a model of a player: the probability of each action in each situation
listed      small enough for its whole tree to be held
"""

from typing import TYPE_CHECKING

from battlebayes.support.lazy import lazy_names

if TYPE_CHECKING:
    from battlebayes.turns.contests.beliefs import Possibility, belief_frame, posterior
    from battlebayes.turns.contests.game import TurnGame
    from battlebayes.turns.contests.run import TurnRun
    from battlebayes.turns.definition.checking import check_rules
    from battlebayes.turns.definition.loading import load_rules
    from battlebayes.turns.definition.rules import TurnRules
    from battlebayes.turns.definition.view import Situation, View
    from battlebayes.turns.inference.histories import LostBelief
    from battlebayes.turns.opponents.explaining import PlayedGame
    from battlebayes.turns.opponents.habits import Habits

__all__ = [
    "Habits",
    "LostBelief",
    "PlayedGame",
    "Possibility",
    "Situation",
    "TurnGame",
    "TurnRules",
    "TurnRun",
    "View",
    "belief_frame",
    "check_rules",
    "load_rules",
    "posterior",
]

__getattr__ = lazy_names(
    __name__,
    __all__,
    (
        "definition.view",
        "definition.rules",
        "definition.checking",
        "inference.histories",
        "opponents.explaining",
        "contests.beliefs",
        "contests.game",
        "contests.run",
        "opponents.habits",
    ),
)
