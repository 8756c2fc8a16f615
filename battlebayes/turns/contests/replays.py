"""A saved game, turn by turn, with what each seat should have believed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from battlebayes.arena.game import Record
from battlebayes.support.errors import InputError
from battlebayes.support.files import parsing
from battlebayes.turns.contests.beliefs import Onlooker
from battlebayes.turns.definition.rules import CHANCE, OVER, Simulator
from battlebayes.turns.definition.trail import Position


class Turn(NamedTuple):
    """The moment before a seat's move, or the end."""

    number: int
    """From 1, over all seats' moves."""
    position: Position
    """It moves on with the next turn."""
    action: str | None
    caption: str


def turns_of(rules: Simulator, where: str, record: Record) -> Iterator[Turn]:
    """A game that is damaged, or that does not follow the rules, is refused with its file and line."""
    position, number, dealt = Position(rules), 1, list[str]()
    with parsing(where, "game"):
        names, forfeited = record["players"], record.get("forfeit")
        # A bot that never started left no history.
        for name in position.replay(record.get("history", ()) if forfeited else record["history"]):
            if position.mover == CHANCE:
                dealt.append(name)
            else:
                yield Turn(
                    number, position, name, _after(dealt, f"Turn {number}, {names[position.mover]}: {name}")
                )
                number, dealt = number + 1, []
        scores = record["score"]
        if not (forfeited or (position.mover == OVER and np.allclose(rules.payoffs(position.state), scores))):
            raise InputError(f"this game ends otherwise under these rules of {rules.name}")
        payoffs = ", ".join(f"{name} {score:+g}" for name, score in zip(names, scores, strict=True))
        yield Turn(
            number, position, None, _after(dealt, f"{'Forfeited' if forfeited else 'The end'}: {payoffs}")
        )


def replay_steps(
    rules: Simulator, where: str, record: Record, onlooker: Onlooker | None
) -> list[dict[str, Any]]:
    """In the report's form: each step has a caption, and with an `onlooker` a panel for each seat."""
    steps: list[dict[str, Any]] = []
    for turn in turns_of(rules, where, record):
        steps.append({"caption": turn.caption})
        if onlooker:
            steps[-1]["panels"] = [
                _panel(turn.position, *own, onlooker) for own in enumerate(record["players"])
            ]
    return steps


def as_text(steps: list[dict[str, Any]]) -> str:
    lines = []
    for step in steps:
        lines.append(step["caption"])
        for panel in step["panels"]:
            seen = panel["text"].rstrip().replace("\n", "\n      ")
            lines.append(f"  {panel['title']}\n    sees {seen or 'nothing'}")
            if shares := [f"{label} ({share:.0%})" for label, share in panel["bars"] if round(share, 2)]:
                lines.append(f"    believes {'; '.join(shares)}")
    return "\n".join(lines)


def _after(dealt: list[str], caption: str) -> str:
    return f"Chance: {', '.join(dealt)}. {caption}" if dealt else caption


def _panel(position: Position, seat: int, name: str, onlooker: Onlooker) -> dict[str, Any]:
    summary = onlooker.summary(position, seat)
    note = {"exact": "", "particles": ", from particles"}.get(summary.kind, f": belief {summary.kind}")
    bars = [[label, round(probability, 4)] for label, probability in summary.likeliest]
    return {"title": name + note, "text": position.trails[seat].sights[-1].seen, "bars": bars}
