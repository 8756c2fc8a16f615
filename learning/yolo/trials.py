"""Several agents over many games and levels, as a one-seat game of the arena, which saves and resumes it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from battlebayes.arena import Run, round_robin, store, user_code
from battlebayes.arena.field import Entry
from battlebayes.belief.intervals import mean_interval, rate_interval
from battlebayes.support.digests import digest
from battlebayes.support.errors import InputError, one_of, whole_number
from battlebayes.support.files import PathLike, read_text
from battlebayes.support.progress import Progress
from learning.yolo.agent.simulator import Budget
from learning.yolo.knowledge.base import KnowledgeBase
from learning.yolo.playing import AGENTS, MAX_EPISODES, agent_named, outcome_of, play
from learning.yolo.vgdl.game import Game
from learning.yolo.vgdl.level import Level

ALL, NO_LEARN = "all", "yolo-no-learn"
COLUMNS = ("game", "agent", "episodes", "wins", "win_rate", "low", "high", "score", "score_low", "score_high")
_LEVEL = re.compile(r"(.*)_lvl([0-9]{1,6})", re.IGNORECASE)


class Course(NamedTuple):
    """A level, as the texts that a worker builds it from."""

    game: str
    level: int
    description: str
    layout: str


@dataclass
class Entrant:
    spec: str
    known: dict[int, KnowledgeBase] = field(default_factory=dict)
    """By course, what `yolo` has learned without the simulator."""


@dataclass(frozen=True)
class Trials:
    """Episode `n` is played on course `n` modulo their number, with the same chance for every agent."""

    courses: Sequence[Course]
    classes: dict[str, str]
    """For the spec of each agent in a file, `file.py:Class`."""
    budget: Budget
    ticks: int | None
    simulator: bool
    seats, same_deals = 1, True
    batch_games = plain_batch_games = 1  # An episode takes seconds.

    def settings(self) -> dict[str, Any]:
        levels = [f"{own.game} {own.level} {digest(own)[:12]}" for own in self.courses]
        return {"game": "vgdl", "levels": levels, "ticks": self.ticks, "simulator": self.simulator} | asdict(
            self.budget
        )

    def player(self, spec: str) -> Entrant:
        return Entrant(spec)

    def learns(self, player: Entrant) -> bool:
        return player.spec == "yolo" and not self.simulator

    def prepare(self, players: Sequence[Entrant]) -> None:
        """A few ticks of each agent compile its kernels, and show a mistake before anything is saved."""
        for player in players:
            self._episode(Entrant(player.spec), 0, 0, ticks=2)

    def play(self, players: Sequence[Entrant], seed: np.random.SeedSequence) -> dict[str, Any]:
        course = seed.spawn_key[0] % len(self.courses)
        return self._episode(players[0], course, int(seed.generate_state(1, np.uint64)[0]), self.ticks)

    def _episode(self, entrant: Entrant, number: int, seed: int, ticks: int | None) -> dict[str, Any]:
        course, learns = self.courses[number], entrant.spec != NO_LEARN
        level = _level(course)
        if self.learns(entrant) and number not in entrant.known:
            entrant.known[number] = KnowledgeBase(level.legend)
        (episode,) = play(
            level,
            self.classes.get(entrant.spec, entrant.spec) if learns else "yolo",
            budget=self.budget,
            knowledge=entrant.known.get(number),
            learns=learns,
            simulator=self.simulator,
            ticks=ticks,
            seed=seed,
        ).episodes
        last = episode.states[-1]
        ending = {"outcome": outcome_of(last), "points": [last.score], "ticks": [last.tick]}
        return {
            "winner": 0 if last.outcome == "win" else None,
            "vgdl": course.game,
            "level": course.level,
            **ending,
        }


def run_trials(
    games: PathLike | Iterable[PathLike],
    agents: str | Sequence[str] = "yolo,mcts",
    levels: Sequence[int] | None = None,
    episodes: int = 1,
    *,
    budget: Budget | None = None,
    ticks: int | None = None,
    simulator: bool = True,
    out: PathLike | None = None,
    resume: bool = False,
    extend: bool = False,
    jobs: int | None = None,
    seed: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Let each agent play `episodes` on every level of the games, and return their wins and scores.

    `games` are descriptions, or folders of them, each beside its `GAME_lvlN.txt`. The table has a row for
    each game and agent, and for `all` games together, with 95% intervals. Every episode is saved in the run
    folder `out`, which `resume` finishes and `extend` adds agents or episodes to. The table's `attrs` name
    that `run` and its `seed`.
    """
    courses = _courses([games] if isinstance(games, str | os.PathLike) else games, levels)
    entries, classes = [], {}
    for name in filter(None, map(str.strip, agents.split(",") if isinstance(agents, str) else agents)):
        if user_code.names_class(name):
            agent_named(name)
            # An edit to the class makes it another agent, which a resumed run refuses.
            fingerprint = user_code.fingerprint(name)
            spec = f"{fingerprint['name']} {digest(fingerprint)[:12]}"
            classes[spec], name = name, fingerprint["name"]
        else:
            name = spec = one_of("agent", name, (*AGENTS, NO_LEARN))
        entries.append(Entry(name, spec))
    run = round_robin(
        Trials(courses, classes, budget or Budget(), ticks, simulator),
        entries,
        whole_number("episodes", episodes, 1, MAX_EPISODES) * len(courses),
        out or (store.latest_run() if resume or extend else store.unused_path()),
        seed=seed,
        jobs=jobs,
        resume=resume,
        extend=extend,
        progress=progress,
    )
    table = _results(run)
    table.attrs = {"run": str(run.path), "seed": run.settings["seed"]}
    return table


def _courses(paths: Iterable[PathLike], levels: Sequence[int] | None) -> list[Course]:
    files = [
        own for path in map(Path, paths) for own in (sorted(path.glob("*.txt")) if path.is_dir() else [path])
    ]
    courses: dict[tuple[str, int], Course] = {}
    for file in dict.fromkeys(own for own in files if not _LEVEL.fullmatch(own.stem)):
        game = Game.load(file)
        beside = ((_LEVEL.fullmatch(own.stem), own) for own in file.parent.iterdir())
        found = {int(named[2]): own for named, own in beside if named and named[1] == file.stem}
        if missing := [number for number in levels or found or [0] if number not in found]:
            raise InputError(f"{file} has no {file.stem}_lvl{missing[0]}{file.suffix} beside it")
        for number in sorted(set(levels or found)):
            game.load_level(found[number])  # A mistake is told here, with its file and line.
            if (file.stem, number) in courses:
                raise InputError(f"two games are named {file.stem}")
            courses[file.stem, number] = Course(file.stem, number, read_text(file), read_text(found[number]))
    if not courses:
        raise InputError(
            "found no game; give descriptions that lie beside their GAME_lvlN.txt, or their folder"
        )
    return [courses[key] for key in sorted(courses)]


@lru_cache(maxsize=8)
def _level(course: Course) -> Level:
    return Game(course.description, course.game).level(course.layout)


def _results(run: Run) -> pd.DataFrame:
    """Scores of different games have no common scale, so `all` has none."""
    episodes = pd.DataFrame(
        [(own["vgdl"], *own["players"], own["winner"] == 0, *own["points"]) for _, own in run.records()],
        columns=["game", "agent", "won", "score"],
    )
    rows = []
    for part in (episodes, episodes.assign(game=ALL, score=np.nan)):
        for (game, agent), own in part.groupby(["game", "agent"]):
            wins, score = own.won.sum(), mean_interval(own.score)
            margin = score.margin if len(own) > 1 else np.nan
            rates = wins / len(own), *map(float, rate_interval(wins, len(own)))
            rows.append(
                (game, agent, len(own), wins, *rates, score.mean, score.mean - margin, score.mean + margin)
            )
    return pd.DataFrame(rows, columns=list(COLUMNS)).round(4)
