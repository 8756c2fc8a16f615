"""A saved game, turn by turn, with what each seat should have believed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from battlebayes.arena.game import Record
from battlebayes.support.errors import InputError
from battlebayes.turns.contests.beliefs import likeliest
from battlebayes.turns.definition.rules import CHANCE, OVER, Simulator
from battlebayes.turns.definition.trail import Position
from battlebayes.turns.inference.histories import LostBelief, Policy
from battlebayes.turns.inference.tracking import Effort, Tracker

SHOWN = 6


class Turn(NamedTuple):
    """The moment before a seat's move, or the end."""

    number: int
    """From 1, over all seats' moves."""
    position: Position
    """It moves on with the next turn."""
    action: str | None
    dealt: list[str]
    """The outcomes of chance since the last move."""


class Summary(NamedTuple):
    """A belief, in brief."""

    kind: str
    """`exact`, `particles`, or why there is none."""
    possibilities: int = 0
    entropy: float = np.nan
    likeliest: Sequence[tuple[str, float]] = ()


def turns_of(rules: Simulator, record: Record) -> Iterator[Turn]:
    position, number, dealt = Position(rules), 1, []
    for name in position.replay(record["history"]):
        if position.mover == CHANCE:
            dealt.append(name)
        else:
            yield Turn(number, position, name, dealt)
            number, dealt = number + 1, []
    if not record.get("forfeit") and (
        position.mover != OVER or not np.allclose(rules.payoffs(position.state), record["score"])
    ):
        raise InputError(f"this game ends otherwise under these rules of {rules.name}")
    yield Turn(number, position, None, dealt)


class Minds:
    """The seats' beliefs as one game goes on."""

    def __init__(self, policy: Policy | None, effort: Effort, seed: int) -> None:
        self.policy, self.effort, self.seed = policy, effort, seed
        self._trackers: dict[int, Tracker] = {}
        self._lost: set[int] = set()

    def tracker(self, position: Position, seat: int) -> Tracker:
        if seat not in self._trackers:
            rng = np.random.default_rng([self.seed, seat])
            self._trackers[seat] = Tracker(
                position.rules, position.trails[seat], self.policy, rng, self.effort
            )
        return self._trackers[seat]

    def summary(self, position: Position, seat: int) -> Summary:
        if position.rules.opaque:
            return Summary("unknown")
        if seat not in self._lost:
            try:
                particles = (tracker := self.tracker(position, seat)).posterior()
            except LostBelief:
                self._lost.add(seat)
            else:
                entropy = float(particles.belief.entropy()) if tracker.exact else np.nan
                kind = "exact" if tracker.exact else "particles"
                return Summary(kind, len(particles), entropy, likeliest(tracker)[:SHOWN])
        return Summary("lost")


def text_replay(rules: Simulator, record: Record, minds: Minds | None) -> dict[str, Any]:
    """In the report's form: each step has a caption, and with `minds` a panel for each seat."""
    steps: list[dict[str, Any]] = []
    for turn in turns_of(rules, record):
        panels = [
            _panel(turn.position, seat, name, minds) for seat, name in enumerate(record["players"]) if minds
        ]
        steps.append({"caption": caption(turn, record)} | ({"panels": panels} if panels else {}))
    return {"steps": steps}


def _panel(position: Position, seat: int, name: str, minds: Minds) -> dict[str, Any]:
    summary = minds.summary(position, seat)
    note = {"exact": "", "particles": ", from particles"}.get(summary.kind, f": belief {summary.kind}")
    bars = [[label, round(probability, 4)] for label, probability in summary.likeliest]
    return {"title": name + note, "text": position.trails[seat].sights[-1].seen, "bars": bars}


def caption(turn: Turn, record: Record) -> str:
    names, dealt = record["players"], f"Chance: {', '.join(turn.dealt)}. " * bool(turn.dealt)
    if turn.action is not None:
        return f"{dealt}Turn {turn.number}, {names[turn.position.mover]}: {turn.action}"
    payoffs = ", ".join(f"{name} {score:+g}" for name, score in zip(names, record["score"], strict=True))
    return f"{dealt}{'Forfeited' if record.get('forfeit') else 'The end'}: {payoffs}"
