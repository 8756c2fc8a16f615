"""Why the avatar did not end where it aimed: a portal, an obstacle, or what lay behind a box."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from learning.yolo.knowledge.learn.cases import Case
from learning.yolo.knowledge.learn.credit import Suspects
from learning.yolo.knowledge.learn.doubts import Doubt
from learning.yolo.knowledge.learn.effects import BLOCKS, NOTHING, Effect, Source, Stage
from learning.yolo.knowledge.learn.ledger import Ledger
from learning.yolo.knowledge.learn.priors import Priors
from learning.yolo.knowledge.observe.records import Move

JAMMED_AGAIN = 0.8
"""The probability that a pushable thing is stopped by one more set of things, unless those are all ground."""


class Jam(NamedTuple):
    """Of a kind that has blocked only with something behind it."""

    pushable: float
    behind: set[int]


def find_portals(cases: list[Case], seen: np.ndarray, priors: Priors, ledger: Ledger) -> dict[int, int]:
    """Each kind that teleports, with that of its exits. `seen` counts each kind's sprites, the edge last."""
    displaced, edge, exits = [case for case in cases if case.move == Move.DISPLACED], len(seen) - 1, {}
    jumps: Counter[tuple[int, ...]] = Counter()
    spared: Counter[int] = Counter()
    for case in cases if displaced else ():
        if case.move == Move.DISPLACED:
            jumps[case.at_target] += case.count
        elif case.move != Move.BLOCKED:
            spared.update(dict.fromkeys(case.at_target, case.count))
    suspects = Suspects[int](spared.__getitem__, priors.blocks)
    blamed = suspects.blame(jumps)
    for entry, rivals in suspects.rivals.items():
        own = [case for case in displaced if blamed.get(case.at_target) == entry]
        # An avatar that ends on what it stepped on was only lined up with it.
        landed = Counter(kind for case in own for kind in case.record.landing if kind not in case.at_target)
        usual = [kind for kind, count in landed.items() if count > 0.8 * len(own)]
        if 10 * sum(case.count for case in own) >= spared[entry] and (usual or entry == edge):
            # The floor is at every landing too, but it is not the rarest thing there.
            exits[entry] = out = entry if entry == edge else min(usual, key=seen.item)
            for avatar in {case.record.avatar for case in own}:
                ledger.doubts[Stage.TOUCH, avatar, entry].against.append(
                    Doubt(Effect(exit=out), rivals.times, rivals.against)
                )
    for case in (case for case in cases if exits and case.move == Move.BLOCKED):
        if any(exits.get(kind) in case.record.landing for kind in case.at_target):
            case.move = Move.DISPLACED  # The exit is where it came from.
    return exits


def learn_blocking(cases: list[Case], priors: Priors, ledger: Ledger) -> dict[int, Jam]:
    """Enter an example for each move, and return the kinds that may only have been jammed."""
    pushed = {touch.kind for case in cases for touch in case.touches if touch.gave_way}
    spared: Counter[Source] = Counter()
    for case in (case for case in cases if case.move in (Move.MADE, Move.DISPLACED)):
        for obstacle in _obstacles(case, pushed):
            spared[obstacle] += case.count
            ledger.add(obstacle.key, case, NOTHING, case.held, set())
    blocked = []
    groups: Counter[tuple[Source, ...]] = Counter()
    for case in (case for case in cases if case.move == Move.BLOCKED):
        obstacles = _obstacles(case, pushed)
        # A box that has never been pushed into what is behind it now is not itself the obstacle.
        jammed = {
            (case.record.avatar, one.subject)
            for one in obstacles
            if one.subject in pushed and not spared[one]
        }
        if group := tuple(one for one in obstacles if (one.subject, one.other) not in jammed):
            blocked.append((case, group))
            groups[group] += case.count
    suspects = Suspects[Source](
        spared.__getitem__,
        lambda one: priors.traits[one.other].stops if one.subject in pushed else priors.blocks(one.other),
    )
    blamed = suspects.blame(groups)
    for obstacle, rivals in suspects.rivals.items():
        ledger.note(obstacle, BLOCKS, rivals)
    ground = {one.other for one in spared if one.subject not in pushed}
    behinds: dict[int, set[frozenset[int]]] = defaultdict(set)
    for case, group in blocked:
        _, subject, kind = key = blamed[group].key
        ledger.add(key, case, BLOCKS, case.held, set())
        if subject not in pushed and kind not in ground:
            behinds[kind].add(frozenset(other for one, other in case.record.behind if one == kind))
    return {
        kind: _jam(priors.traits[kind].pushable, sets, ground) for kind, sets in behinds.items() if all(sets)
    }


def _obstacles(case: Case, pushed: set[int]) -> list[Source]:
    behind = (pair for pair in case.record.behind if pair[0] in pushed)
    return [
        Source(Stage.BLOCK, *pair)
        for pair in (*behind, *((case.record.avatar, kind) for kind in case.at_target))
    ]


def _jam(prior: float, behinds: set[frozenset[int]], ground: set[int]) -> Jam:
    odds = prior / (1 - prior)
    for behind in behinds:
        odds *= 1 - JAMMED_AGAIN if behind <= ground else JAMMED_AGAIN
    return Jam(odds / (1 + odds), {kind for behind in behinds for kind in behind - ground or behind})
