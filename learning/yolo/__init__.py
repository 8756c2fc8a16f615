"""Learning the rules of a grid game from watching it."""

from typing import TYPE_CHECKING

from battlebayes.lazy import lazy_names

if TYPE_CHECKING:
    from learning.yolo.knowledge.base import KnowledgeBase
    from learning.yolo.observation import Legend, Observation
    from learning.yolo.rules.classifier import ConjunctiveRuleClassifier
    from learning.yolo.traces import Trace

__all__ = ["ConjunctiveRuleClassifier", "KnowledgeBase", "Legend", "Observation", "Trace"]

__getattr__ = lazy_names(__name__, __all__, ("observation", "traces", "knowledge.base", "rules.classifier"))


def __dir__() -> list[str]:
    return __all__
