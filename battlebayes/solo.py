"""One shooter against a series of fleets, to count its shots."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from battlebayes.arena.runner import MAX_GAMES, Progress
from battlebayes.arena.workers import in_order, job_count
from battlebayes.errors import InputError, whole_number
from battlebayes.files import PathLike
from battlebayes.game import Fleet, Move, Referee, Rules
from battlebayes.game.records import read_layouts
from battlebayes.players import Hider, Shooter, make_hider, make_player
from battlebayes.players.catalogue import split_spec
from battlebayes.priors import FleetPrior

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_GAMES = 100
BATCH = 20


def sink(shooter: Shooter, fleet: Fleet, rng: np.random.Generator) -> list[Move]:
    """Play one game to its end."""
    referee = Referee(fleet)
    shooter.start(rng)
    while not referee.finished:
        shooter.observe(referee.shoot(shooter.shoot()))
    shooter.finish(fleet if shooter.rules.reveal else None)
    return referee.moves


def run_solo(
    player: str,
    games: int | None = None,
    *,
    rules: Rules | PathLike = "classic",
    hider: str | None = None,
    layouts: Sequence[Fleet] | PathLike | None = None,
    prior: FleetPrior | PathLike | None = None,
    learn: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """A row for each game, `game, shots`, against a hider's fleets or against given `layouts`.

    A seed gives every shooter the same fleets. A learner learns from game to game, and so uses one core.
    """
    import pandas as pd

    rules, seed, workers = Rules.load(rules), whole_number("the seed", seed, 0), job_count(jobs)
    if "+" in player:
        raise InputError(f"solo takes a shooter alone, not {player!r}; the hider that it faces is set apart")
    if prior is not None and split_spec(player)[0] not in ("greedy", "bayes"):
        raise InputError(f"{player} cannot use a prior; greedy and bayes can")
    shooter = make_player(player, rules, None if prior is None else FleetPrior.load(prior), learn).shooter
    source: Hider | list[Fleet]
    if layouts is None:
        source = make_hider(hider or "uniform", rules)
        total = whole_number("games", DEFAULT_GAMES if games is None else games, 1, MAX_GAMES)
    elif games is not None or hider is not None:
        raise InputError("give either layouts, or a number of games and a hider; not both")
    else:
        source = _given_fleets(layouts, rules)
        total = len(source)

    shooter.prepare()
    in_sequence = shooter.learns or (isinstance(source, Hider) and source.learns)
    size = 1 if in_sequence else BATCH
    batches = (range(start, min(start + size, total)) for start in range(0, total, size))
    tasks = ((shooter, _part(source, numbers), numbers, seed) for numbers in batches)
    shots: list[int] = []
    for batch in in_order(_play, tasks, 1 if in_sequence or total <= size else workers):
        shots += batch
        if progress:
            progress(len(shots), total)
    return pd.DataFrame({"game": np.arange(1, total + 1), "shots": shots})


def _given_fleets(layouts: Sequence[Fleet] | PathLike, rules: Rules) -> list[Fleet]:
    if isinstance(layouts, str) or not isinstance(layouts, Iterable):
        return read_layouts(layouts, rules)
    if not all(fleet.rules.hides_like(rules) for fleet in layouts):
        raise InputError(f"the layouts are for other rules than these ({rules})")
    return [Fleet(rules, fleet.layout) for fleet in layouts]


def _part(source: Hider | list[Fleet], numbers: range) -> Hider | list[Fleet]:
    return source if isinstance(source, Hider) else source[numbers.start : numbers.stop]


def _play(shooter: Shooter, source: Hider | list[Fleet], numbers: range, seed: int) -> list[int]:
    shots = []
    for position, number in enumerate(numbers):
        hiding, shooting = (np.random.default_rng([seed, number, stream]) for stream in (1, 2))
        moves = sink(
            shooter, source.hide(hiding) if isinstance(source, Hider) else source[position], shooting
        )
        if isinstance(source, Hider):
            source.finish(moves)
        shots.append(len(moves))
    return shots
