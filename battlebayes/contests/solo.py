"""One shooter against a series of fleets, to count its shots."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from battlebayes.arena.runner import MAX_GAMES
from battlebayes.arena.workers import in_order, job_count
from battlebayes.game import Fleet, Rules
from battlebayes.game.csv_files import read_layouts
from battlebayes.players import Hider, Shooter, battleship471, make_hider, make_player
from battlebayes.players.base import sink
from battlebayes.players.catalogue import split_spec
from battlebayes.priors import FleetPrior
from battlebayes.support.errors import InputError, whole_number
from battlebayes.support.files import PathLike
from battlebayes.support.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_GAMES = 100
BATCH = 20


def run_solo(
    player: str,
    games: int | None = None,
    *,
    rules: Rules | PathLike = "classic",
    hider: str | None = None,
    layouts: Iterable[Fleet] | PathLike | None = None,
    prior: FleetPrior | PathLike | None = None,
    learn: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """A row for each game, `game, shots`, and `score` under 471, against a hider or given `layouts`.

    A seed gives every shooter the same fleets. A learner learns from game to game, and so uses one core.
    """
    import pandas as pd

    rules, seed, workers = Rules.load(rules), whole_number("the seed", seed, 0), job_count(jobs)
    shooter = _shooter(player, rules, None if prior is None else FleetPrior.load(prior), learn)
    source: Hider | list[Fleet]
    names = None
    if layouts is None:
        source = make_hider(hider or (rules.points.generator if rules.points else "uniform"), rules)
        total = whole_number("games", DEFAULT_GAMES if games is None else games, 1, MAX_GAMES)
    elif games is not None or hider is not None:
        raise InputError("give either layouts, or a number of games and a hider; not both")
    else:
        source, names = _given_fleets(layouts, rules)
        total = len(source)

    shooter.prepare()
    in_sequence = shooter.learns or (isinstance(source, Hider) and source.learns and not rules.points)
    size = 1 if in_sequence else BATCH
    batches = (range(start, min(start + size, total)) for start in range(0, total, size))
    tasks = ((shooter, _part(source, numbers), numbers, seed) for numbers in batches)
    rows: list[dict[str, int]] = []
    for batch in in_order(_play, tasks, 1 if in_sequence or total <= size else workers):
        rows += batch
        if progress:
            progress(len(rows), total)
    return pd.DataFrame(rows) if names is None else pd.DataFrame(rows).assign(game=names)


def _shooter(
    player: str, rules: Rules, prior: FleetPrior | None, learn: bool
) -> Shooter | battleship471.Contestant:
    if rules.points:
        return battleship471.make_contestant(player, rules, prior, learn)
    if "+" in player:
        raise InputError(f"solo takes a shooter alone, not {player!r}; the hider that it faces is set apart")
    if prior is not None and split_spec(player)[0] not in ("greedy", "bayes"):
        raise InputError(f"{player} cannot use a prior; greedy and bayes can")
    return make_player(player, rules, prior, learn).shooter


def _given_fleets(
    layouts: Iterable[Fleet] | PathLike, rules: Rules
) -> tuple[list[Fleet], list[int | str] | None]:
    """The fleets, and their games' names if they come from a file."""
    if isinstance(layouts, str) or not isinstance(layouts, Iterable):
        named = read_layouts(layouts, rules)
        return [fleet for _, fleet in named], [int(name) if name.isdecimal() else name for name, _ in named]
    fleets = list(layouts)
    if not fleets or not all(isinstance(fleet, Fleet) and fleet.rules.hides_like(rules) for fleet in fleets):
        raise InputError(f"layouts must be one or more fleets for these rules ({rules})")
    return [Fleet(rules, fleet.layout) for fleet in fleets], None


def _part(source: Hider | list[Fleet], numbers: range) -> Hider | list[Fleet]:
    return source if isinstance(source, Hider) else source[numbers.start : numbers.stop]


def _play(
    shooter: Shooter | battleship471.Contestant, source: Hider | list[Fleet], numbers: range, seed: int
) -> list[dict[str, int]]:
    rows = []
    for position, number in enumerate(numbers):
        hiding, shooting = (np.random.SeedSequence([seed, number, stream]) for stream in (1, 2))
        fleet = source.hide(np.random.default_rng(hiding)) if isinstance(source, Hider) else source[position]
        if isinstance(shooter, battleship471.Contestant):
            referee = battleship471.play(fleet, [shooter], shooting)
            shots = sum(entry.move.fired for entry in referee.log)
            rows.append({"game": number + 1, "shots": shots, "score": referee.scores[0]})
            continue
        moves = sink(shooter, fleet, np.random.default_rng(shooting))
        if isinstance(source, Hider):
            source.finish(moves)
        rows.append({"game": number + 1, "shots": len(moves)})
    return rows
