"""The examples and doubts of every rule, as they are collected."""

from collections import defaultdict

from learning.yolo.knowledge.learn.cases import Case
from learning.yolo.knowledge.learn.credit import Rivals
from learning.yolo.knowledge.learn.doubts import Doubt, Doubts
from learning.yolo.knowledge.learn.effects import SIDES, Effect, Key, Source, Stage
from learning.yolo.knowledge.learn.pair_rule import PairRule
from learning.yolo.observation import NIL, Held


class Ledger:
    def __init__(self) -> None:
        self.rules: dict[Key, PairRule] = {}
        self.doubts: dict[Key, Doubts] = defaultdict(Doubts)

    def add(self, key: Key, case: Case, effect: Effect, held: Held, others: set[int]) -> None:
        """`others` are the features that held, to which the side is added."""
        stage, subject, other = key
        sides = [touch.side for touch in case.touches if touch.kind == other and touch.side != NIL]
        if sides and stage <= Stage.BLOCK and subject == case.record.avatar:
            others = {*others, SIDES[sides[0]]}
        if key not in self.rules:
            self.rules[key] = PairRule(self.doubts[key])
        self.rules[key].examples[held, frozenset(others), effect] += case.count

    def note(self, source: Source, result: Effect, rivals: Rivals[Source]) -> None:
        """A result was given to a source, and may be one of its rivals'."""
        self.doubts[source.key].against.append(Doubt(result, rivals.times, rivals.against))
        for rival, chance in rivals.suspicion.items():
            if rival.key != source.key:
                self.doubts[rival.key].suspicions.append(Doubt(result, rivals.times, chance))
