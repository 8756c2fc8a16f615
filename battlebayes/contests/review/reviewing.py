"""Reviews and beliefs of many games, as tables."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from battlebayes.arena import Run
from battlebayes.arena.workers import in_order, job_count
from battlebayes.contests.review.judging import Shot, judge, mixture_of, table_of
from battlebayes.contests.review.replay import Side, volleys
from battlebayes.contests.review.sources import Label, find_sides
from battlebayes.game import Rules
from battlebayes.inference import Mixture
from battlebayes.priors import FleetPrior
from battlebayes.support.errors import InputError
from battlebayes.support.files import PathLike
from battlebayes.support.progress import Progress
from battlebayes.support.tables import Table

SIDES_A_TASK = 10
FEWEST_TASKS_SHARED = 6
"""Workers take seconds to start, so a smaller review stays in this process."""
MOST_BELIEF_ROWS = 20_000_000


def run_review(
    source: Run | Table,
    *,
    player: str | None = None,
    match: Label = None,
    game: Label = None,
    rules: Rules | PathLike | None = None,
    prior: FleetPrior | PathLike | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Go through the games of a run, a moves file or a DataFrame of moves. Returns a row for each shot.

    `player`, `match` and `game` choose among the games. `rules` default to those that the source states.

    | column | holds |
    |---|---|
    | `match, game, turn, player, cell, result` | the shot, as in `run.moves` |
    | `shot` | its number among the player's shots, since a turn can have several |
    | `probability` | its chance of a hit, given `prior` and the player's own answers so far |
    | `best_cell, best_probability` | the likeliest cell that could have been shot |
    | `entropy` | the bits left to learn after the answer; ships that no answer tells apart count as alike |
    | `mistake` | what was wrong with the shot, in words, or nothing |

    Under 471 only shots get a row. A player knows its own peeks and where its opponent has shot, a blocked
    cell is not on offer, and nothing is read into the opponent's actions.
    """
    return review_sides(find_sides(source, player, match, game, rules), prior, jobs, progress)


def review_sides(
    sides: Sequence[Side], prior: FleetPrior | PathLike | None, jobs: int | None, progress: Progress | None
) -> pd.DataFrame:
    mixture, workers = mixture_of(prior, sides[0].rules), job_count(jobs)
    # The first is done here, which compiles the kernels before any worker needs them.
    parts, done = [table_of(_judge_all(sides[:1], mixture))], 1
    tasks = [(sides[first : first + SIDES_A_TASK], mixture) for first in range(1, len(sides), SIDES_A_TASK)]
    results = in_order(_judge_all, tasks, workers if len(tasks) >= FEWEST_TASKS_SHARED else 1)
    for (own, _), shots in zip(tasks, results, strict=True):
        parts.append(table_of(shots))
        done += len(own)
        if progress:
            progress(done, len(sides))
    return pd.concat(parts, ignore_index=True)


def _judge_all(sides: Sequence[Side], prior: Mixture | None) -> list[Shot]:
    return [shot for side in sides for shot in judge(side, prior)]


def beliefs_table(sides: Sequence[Side], prior: FleetPrior | PathLike | None) -> pd.DataFrame:
    """A row for each cell before each shot. All the shots of a salvo have the same belief."""
    rules = sides[0].rules
    rows = rules.cells * sum(own.seat == side.seat and own.move.fired for side in sides for own in side.log)
    if rows > MOST_BELIEF_ROWS:
        raise InputError(f"that would be {rows:,} rows; choose a player, a match or a game")
    mixture, labels, boards = mixture_of(prior, rules), [], []
    for side in sides:
        shots = [volley for volley in volleys(side, mixture) for _ in volley.moves]
        labels += [(own.turn, side.match, side.game, side.player, shot) for shot, own in enumerate(shots, 1)]
        boards += [volley.before.probabilities() for volley in shots]
    frame = pd.DataFrame(labels, columns=["turn", "match", "game", "player", "shot"])
    frame = frame.loc[frame.index.repeat(rules.cells)].reset_index(drop=True)
    cells = np.tile(np.arange(rules.cells), len(boards))
    frame = frame.assign(
        cell=np.array(rules.cell_names, object)[cells],
        row=cells // rules.cols,
        col=cells % rules.cols,
        probability=np.concatenate(boards),
    )
    return frame[["turn", "cell", "row", "col", "probability", "match", "game", "player", "shot"]]
