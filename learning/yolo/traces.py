"""Recorded play: JSON lines, gzipped or not, in the format that docs/reference/yolo.md describes."""

from __future__ import annotations

import bz2
import gzip
import json
import lzma
import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from battlebayes.support.errors import InputError, one_of, whole_number
from battlebayes.support.files import PathLike, parsing, read_lines, replacing
from learning.yolo.observation import (
    ACTIONS,
    MAX_SIDE,
    OUTCOMES,
    Facts,
    Legend,
    Observation,
    holding,
    remember,
    sprites_from,
)

FORMAT, VERSION = "gvgai-trace", 1
MAX_PIXEL = 10**8
MAX_SCORE = 1e12


class Step(NamedTuple):
    episode: int
    level: int
    observation: Observation
    action: str | None
    """What was done next; None on an episode's last line."""
    result: Observation | None
    """The next line of the episode, if the trace holds it."""


class Trace:
    """Iterating gives a `Step` for each line. Lines are decoded as they are reached."""

    def __init__(self, lines: Iterable[tuple[int, str]], source: str = "trace") -> None:
        """`lines` are numbered, and the first is the header."""
        self.source = source
        self._lines = [line for line in lines if line[1].strip()]
        if not self._lines:
            raise InputError(f"{source}: the file is empty")
        number, text = self._lines[0]
        with parsing(f"{source}, line {number}", "trace header"):
            header = json.loads(text, parse_float=_number)
            if header.get("format") != FORMAT:
                raise InputError(f"not a trace: the first line must have the format {FORMAT!r}")
            if header["version"] != VERSION:
                raise InputError(
                    f"trace format {header['version']!r} is unknown; this release reads {VERSION}"
                )
            self.seed = header.get("seed")
            """Of play that this package recorded."""
            types = sorted(header["itypes"].items(), key=lambda item: int(item[0]))
            self._types = {int(key): position for position, (key, _) in enumerate(types)}
            self._levels = {
                level["level"]: [
                    whole_number(key, level[key], 1, MAX_SIDE) for key in ("block_size", "width", "height")
                ]
                for level in header["levels"]
            }
            self.legend = Legend(
                str(header["game"]),
                tuple(_name(entry["name"]) for _, entry in types),
                tuple(str(entry["category"]) if entry.get("category") else None for _, entry in types),
                tuple(one_of("action", action, ACTIONS) for action in header["actions"]),
            )

    @classmethod
    def load(cls, path: PathLike) -> Trace:
        return cls(enumerate((line.rstrip("\n") for line in read_lines(path)), start=1), str(path))

    def save(self, path: PathLike) -> None:
        data = "".join(f"{text}\n" for _, text in self._lines).encode()
        packers: dict[str, Any] = {
            ".gz": partial(gzip.compress, mtime=0),
            ".bz2": bz2.compress,
            ".xz": lzma.compress,
        }
        with replacing(path) as draft:
            draft.write_bytes(packers.get(draft.suffix.lower(), bytes)(data))

    def select(self, levels: Iterable[int] | None = None, episodes: Iterable[int] | None = None) -> Trace:
        """The part that lies on some levels, or in some episodes."""
        wanted = {
            key: set(keep) for key, keep in (("level", levels), ("episode", episodes)) if keep is not None
        }
        if not wanted:
            return self
        kept = self._lines[:1]
        for number, text in self._lines[1:]:
            with parsing(f"{self.source}, line {number}", "trace line"):
                line = json.loads(text)
                if all(line[key] in keep for key, keep in wanted.items()):
                    kept.append((number, text))
        if len(kept) == 1:
            asked = " and ".join(f"{key} {', '.join(map(str, sorted(keep)))}" for key, keep in wanted.items())
            raise InputError(f"{self.source}: nothing was recorded for {asked}")
        return Trace(kept, self.source)

    def __len__(self) -> int:
        return len(self._lines) - 1

    def __iter__(self) -> Iterator[Step]:
        last: Step | None = None
        table = np.zeros(0)
        for number, text in self._lines[1:]:
            with parsing(f"{self.source}, line {number}", "trace line"):
                line = json.loads(text)
                table = self._follow(line, last, table)
                step = self._step(line, last, sprites_from(table))
            if last:
                yield last._replace(result=step.observation) if step.observation.tick else last
            last = step
        if last:
            yield last

    def _follow(self, line: dict[str, Any], last: Step | None, table: np.ndarray) -> np.ndarray:
        """The id, type, x and y of each sprite, from those of the line before."""
        episode, level, tick, avatar = line["episode"], line["level"], line["tick"], line["avatar"]
        if level not in self._levels:
            raise InputError(f"level {level!r} is not in the header")
        block = self._levels[level][0]
        if tick == 0:
            table = np.zeros((1, 4), dtype=np.int32)
        elif not (last and last.action and (*last[:2], last.observation.tick + 1) == (episode, level, tick)):
            raise InputError(f"tick {tick} of episode {episode} does not follow an action at the tick before")
        if line.get("removed"):
            table = np.delete(table, _rows(table[:, 0], line["removed"]), axis=0)
        if line.get("moved"):
            shifts = np.array([(id_, dx, dy) for dx, dy, ids in line["moved"] for id_ in ids], dtype=np.int32)
            table[_rows(table[:, 0], shifts[:, 0]), 2:] += shifts[:, 1:]
        if new := [*line.get("sprites", ()), *line.get("added", ())]:
            rows = [self._sprite(id_, itype, x, y, block) for id_, itype, x, y in new]
            table = np.vstack([table, np.array(rows, dtype=np.int32)])
            table[1:] = table[1:][table[1:, 0].argsort()]
            if (np.diff(table[1:, 0]) == 0).any():
                raise InputError("two sprites have the same id")
        table[0] = self._sprite(avatar["id"], avatar["itype"], avatar["x"], avatar["y"], block)
        return table

    def _step(self, line: dict[str, Any], last: Step | None, sprites: np.ndarray) -> Step:
        episode, level, avatar = line["episode"], line["level"], line["avatar"]
        facing = (max(-1, min(1, round(part))) for part in avatar["orientation"])
        outcome = OUTCOMES.index(_choice("outcome", line["outcome"], OUTCOMES))
        facts = Facts._make(
            (int(line["tick"]), *self._levels[level], *facing, int(bool(avatar["alive"])), outcome)
        )
        if last and facts.tick:
            remember(last.observation.sprites, sprites, facts.cell_size, facts.facing_x, facts.facing_y)
        score = float(line["score"])
        if not math.fabs(score) < MAX_SCORE:
            raise InputError(f"the score {score} is out of range")
        action = None if line.get("action") is None else _choice("action", line["action"], ACTIONS)
        held = holding(avatar.get("health", 0), avatar.get("resources", {}))
        if not all(abs(amount) < MAX_SCORE for amount in (held[0], *dict(held[1]).values())):
            raise InputError("the health or a resource is out of range")
        return Step(episode, level, Observation(sprites, facts, held, score), action, None)

    def _sprite(self, id_: int, itype: int, x: float, y: float, block: int) -> tuple[int, int, int, int]:
        if itype not in self._types:
            raise InputError(f"type {itype!r} is not in the header")
        if not (abs(x) + abs(y)) * block < MAX_PIXEL:
            raise InputError(f"the position ({x}, {y}) is out of range")
        return id_, self._types[itype], round(x * block), round(y * block)


def _number(text: str) -> float:
    """Tables that are saved as JSON write 40 as 40.0."""
    return int(value) if (value := float(text)).is_integer() else value


def _name(name: object) -> str:
    if name in (None, ""):
        raise InputError("a type has no name")
    return str(name)


def _choice(what: str, text: str, choices: tuple[str, ...]) -> str:
    return text if text in choices else one_of(what, text, choices)


def _rows(known: np.ndarray, ids: Any) -> np.ndarray:
    rows = np.minimum(known[1:].searchsorted(ids) + 1, len(known) - 1)
    missing = (known[rows] != ids) | (rows == 0)
    if missing.any():
        raise InputError(f"there is no sprite with id {ids[missing.argmax()]}")
    return rows
