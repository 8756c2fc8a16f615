"""Learning the rules of a grid game from watching it, and playing it."""

from typing import TYPE_CHECKING

from battlebayes.support.lazy import lazy_names

if TYPE_CHECKING:
    from learning.yolo.agent.explorer import Explorer
    from learning.yolo.agent.mcts import MctsAgent
    from learning.yolo.agent.simulator import Budget
    from learning.yolo.agent.yolo import YoloAgent
    from learning.yolo.knowledge.base import KnowledgeBase
    from learning.yolo.observation import Legend, Observation
    from learning.yolo.playing import Play, play
    from learning.yolo.rules.classifier import ConjunctiveRuleClassifier
    from learning.yolo.traces import Trace
    from learning.yolo.trials import run_trials
    from learning.yolo.vgdl.game import Game

__all__ = [
    "Budget",
    "ConjunctiveRuleClassifier",
    "Explorer",
    "Game",
    "KnowledgeBase",
    "Legend",
    "MctsAgent",
    "Observation",
    "Play",
    "Trace",
    "YoloAgent",
    "play",
    "run_trials",
]

__getattr__ = lazy_names(
    __name__,
    __all__,
    (
        "observation",
        "traces",
        "agent.simulator",
        "agent.mcts",
        "vgdl.game",
        "playing",
        "knowledge.base",
        "agent.yolo",
        "agent.explorer",
        "trials",
        "rules.classifier",
    ),
)


def __dir__() -> list[str]:
    return __all__
