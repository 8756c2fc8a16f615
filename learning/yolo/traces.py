"""Recorded play: JSON lines, gzipped or not, in the format that docs/knowledge.md describes."""

from __future__ import annotations

import gzip
import json
import math
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from battlebayes.support.errors import InputError, one_of, whole_number
from battlebayes.support.files import MAX_BYTES, PathLike, parsing, read_text, replacing
from learning.yolo.observation import (
    ACTIONS,
    COLUMNS,
    DX,
    ID,
    MAX_SIDE,
    OUTCOMES,
    Legend,
    Observation,
    X,
    Y,
    holding,
    remember,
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
            header = json.loads(text)
            if header.get("format") != FORMAT:
                raise InputError(f"not a trace: the first line must have the format {FORMAT!r}")
            if header["version"] != VERSION:
                raise InputError(
                    f"trace format {header['version']!r} is unknown; this release reads {VERSION}"
                )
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
                tuple(str(entry["name"]) for _, entry in types),
                tuple(str(entry["category"]) if entry.get("category") else None for _, entry in types),
                tuple(one_of("action", action, ACTIONS) for action in header["actions"]),
            )

    @classmethod
    def load(cls, path: PathLike) -> Trace:
        text = _unzipped(path) if Path(path).suffix.lower() == ".gz" else read_text(path)
        return cls(enumerate(text.split("\n"), start=1), str(path))

    def save(self, path: PathLike) -> None:
        data = "".join(f"{text}\n" for _, text in self._lines).encode()
        with replacing(path) as draft:
            draft.write_bytes(gzip.compress(data, mtime=0) if Path(path).suffix.lower() == ".gz" else data)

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
        for number, text in self._lines[1:]:
            with parsing(f"{self.source}, line {number}", "trace line"):
                step = self._read(json.loads(text), last)
            if last:
                yield last._replace(result=step.observation) if step.observation.tick else last
            last = step
        if last:
            yield last

    def _read(self, line: dict[str, Any], last: Step | None) -> Step:
        episode, level, tick, avatar = line["episode"], line["level"], line["tick"], line["avatar"]
        if level not in self._levels:
            raise InputError(f"level {level!r} is not in the header")
        block, width, height = self._levels[level]
        if tick == 0:
            before, sprites = None, np.zeros((1, COLUMNS), dtype=np.int32)
        elif (
            last
            and last.action
            and (last.episode, last.level, last.observation.tick + 1) == (episode, level, tick)
        ):
            before = last.observation.sprites
            sprites = before.copy()
        else:
            raise InputError(f"tick {tick} of episode {episode} does not follow an action at the tick before")
        if line.get("removed"):
            sprites = np.delete(sprites, _rows(sprites, line["removed"]), axis=0)
        if line.get("moved"):
            shifts = np.array([(id_, dx, dy) for dx, dy, ids in line["moved"] for id_ in ids], dtype=np.int32)
            sprites[_rows(sprites, shifts[:, 0]), X : Y + 1] += shifts[:, 1:]
        if new := [*line.get("sprites", ()), *line.get("added", ())]:
            rows = np.zeros((len(new), COLUMNS), dtype=np.int32)
            rows[:, :DX] = [self._sprite(id_, itype, x, y, block) for id_, itype, x, y in new]
            sprites = np.vstack([sprites, rows])
            sprites[1:] = sprites[1:][sprites[1:, ID].argsort()]
            if (np.diff(sprites[1:, ID]) == 0).any():
                raise InputError("two sprites have the same id")
        sprites[0, :DX] = self._sprite(avatar["id"], avatar["itype"], avatar["x"], avatar["y"], block)
        facing_x, facing_y = (max(-1, min(1, round(part))) for part in avatar["orientation"])
        outcome = OUTCOMES.index(_choice("outcome", line["outcome"], OUTCOMES))
        facts = np.array(
            [tick, block, width, height, facing_x, facing_y, bool(avatar["alive"]), outcome], dtype=np.int32
        )
        if before is not None:
            remember(before, sprites, facts)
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


def _choice(what: str, text: str, choices: tuple[str, ...]) -> str:
    return text if text in choices else one_of(what, text, choices)


def _rows(sprites: np.ndarray, ids: Any) -> np.ndarray:
    rows = np.minimum(sprites[1:, ID].searchsorted(ids) + 1, len(sprites) - 1)
    missing = (sprites[rows, ID] != ids) | (rows == 0)
    if missing.any():
        raise InputError(f"there is no sprite with id {ids[missing.argmax()]}")
    return rows


def _unzipped(path: PathLike) -> str:
    try:
        with gzip.open(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, UnicodeDecodeError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    if len(text) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 10**6} MB when unpacked")
    return text
