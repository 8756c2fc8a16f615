"""Starting a person's match against `bayes`, and going on with one."""

from __future__ import annotations

from pathlib import Path

from battlebayes.arena import store
from battlebayes.contests.challenge.base import OPPONENT, PERSON, PRIOR, Challenge
from battlebayes.contests.challenge.fleets import FleetChallenge
from battlebayes.contests.challenge.points import PointsChallenge
from battlebayes.contests.games import Battleship, Battleship471
from battlebayes.game import Rules
from battlebayes.game.saved_games import SavedRun
from battlebayes.priors import FleetPrior
from battlebayes.support.errors import InputError, whole_number
from battlebayes.support.files import PathLike
from battlebayes.support.seeds import given_or_fresh

PLAYERS = {PERSON: "person", OPPONENT: OPPONENT}


def start_challenge(
    folder: PathLike,
    rules: Rules | PathLike = "classic",
    games: int = 1,
    *,
    prior: FleetPrior | PathLike | None = None,
    seed: int | None = None,
) -> Challenge:
    """Begin a match in a new run folder. `prior` is what `bayes` starts from; the folder keeps a copy."""
    rules, learned = Rules.load(rules), None if prior is None else FleetPrior.load(prior)
    game = (Battleship471 if rules.points else Battleship)(rules, learned)
    if learned:
        learned.mixture(rules)  # A prior for other rules is refused before the folder is made.
    settings = {
        **game.settings(),
        "players": PLAYERS,
        "games": whole_number("games", games, 1),
        "seed": given_or_fresh(seed),
    }
    with store.open_run(folder, settings):
        if learned:
            learned.save(Path(folder, PRIOR))
    return open_challenge(folder)


def open_challenge(folder: PathLike) -> Challenge:
    """Go on with a match where it was left. If no game is in hand, it stands at the end of the last one."""
    run = SavedRun(folder)
    if run.settings["players"] != PLAYERS:
        raise InputError(f"{folder} holds a tournament, not a person's games against {OPPONENT}")
    prior = FleetPrior.load(run.path / PRIOR) if run.settings.get("prior") else None
    if run.rules.points:
        return PointsChallenge(run, Battleship471(run.rules, prior))
    return FleetChallenge(run, Battleship(run.rules, prior))
