"""Writing play as a trace. It has none of the `events` that traces from GVGAI have."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from battlebayes.support.errors import InputError
from learning.yolo.episode import Episode
from learning.yolo.observation import SEEN, Observation
from learning.yolo.traces import FORMAT, VERSION, Trace
from learning.yolo.vgdl.level import Level


def record(episodes: Sequence[Episode], seed: int) -> Trace:
    levels = list(dict.fromkeys(episode.level for episode in episodes))
    game, legend = levels[0].game, levels[0].legend
    if any(level.legend != legend for level in levels):
        raise InputError("a trace holds one game")
    numbers = _numbers(levels)
    header = {
        "format": FORMAT,
        "version": VERSION,
        "game": legend.game,
        "seed": seed,
        "actions": legend.actions,
        "levels": [
            {"level": number, "width": level.width, "height": level.height, "block_size": level.block}
            for level, number in numbers.items()
        ],
        "itypes": {
            number: {
                "name": name,
                "category": category,
                "parents": sprite.parents,
                "hidden": sprite.given["hidden"],
            }
            for number, ((name, sprite), category) in enumerate(
                zip(game.sprites.items(), legend.categories, strict=True)
            )
        },
    }
    lines = (
        {"episode": number, "level": numbers[episode.level], **line}
        for number, episode in enumerate(episodes)
        for line in _lines(episode)
    )
    return Trace(
        enumerate((json.dumps(line, separators=(",", ":")) for line in (header, *lines)), start=1),
        legend.game,
    )


def _numbers(levels: list[Level]) -> dict[Level, int]:
    """Each level's own number, or if it has none or that is taken, the least free one."""
    own = {level.number: level for level in reversed(levels) if level.number is not None}
    numbers, free = {level: number for number, level in own.items()}, (n for n in count() if n not in own)
    return {level: numbers[level] if level in numbers else next(free) for level in levels}


def _lines(episode: Episode) -> Iterator[dict[str, Any]]:
    block, before = episode.level.block, None
    for state, action in zip(episode.states, [*episode.actions, None], strict=True):
        now = {id_: (kind, x, y) for id_, kind, x, y in state.sprites[SEEN][1:].tolist()}
        new = [
            [id_, kind, round(x / block, 4), round(y / block, 4)]
            for id_, (kind, x, y) in now.items()
            if id_ not in (before or ())
        ]
        changes: dict[str, Any] = {"sprites": new}
        if before is not None:
            shifts = defaultdict(list)
            for id_, (_, x, y) in now.items():
                if id_ in before and before[id_] != now[id_]:
                    shifts[x - before[id_][1], y - before[id_][2]].append(id_)
            parts = {
                "added": new,
                "moved": [[*shift, ids] for shift, ids in shifts.items()],
                "removed": sorted(before.keys() - now.keys()),
            }
            changes = {key: part for key, part in parts.items() if part}
        yield {
            "tick": state.tick,
            "avatar": _avatar(state),
            "score": state.score,
            "outcome": state.outcome,
            **changes,
            "action": action,
        }
        before = now


def _avatar(state: Observation) -> dict[str, Any]:
    x, y = state.position
    return {
        "id": state.sprites["id"].item(0),
        "itype": state.avatar_type,
        "x": round(x, 4),
        "y": round(y, 4),
        "orientation": state.facing,
        "resources": state.inventory,
        "health": state.health,
        "alive": state.alive,
    }
