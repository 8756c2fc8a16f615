"""Teams by name, and a game between two of them."""

from __future__ import annotations

import numpy as np

from battlebayes.support.errors import InputError, located, one_of
from battlebayes.support.files import PathLike
from battlebayes.support.progress import Progress
from learning.tag.game.rules import FREE, IT, Rules
from learning.tag.game.simulation import Game, Seed
from learning.tag.game.styles import Style, restyled
from learning.tag.opponents.model import OpponentModel
from learning.tag.teams.base import Steering, Team, Wanderers, checked_headings
from learning.tag.teams.bayes import Bayes

PRESETS = {
    "tuned": (
        Style(
            guard=0.018,
            spacing=0.983,
            wall=0.358,
            shift=3.711,
            scale=0.942,
            exponent=1.771,
            inertia=0.021,
            noise=0,
        ),
        Style(rescue=0.524, spacing=0.121, wall=0.925, exponent=1.321, inertia=0.397, noise=0),
    ),
    "steer": (Style(), Style()),
    "timid": (Style(guard=1), Style(rescue=0.05)),
    "hero": (Style(guard=0), Style(rescue=3)),
    "herd": (Style(spacing=0), Style(spacing=0)),
}
"""For chasing and for running. `tuned` is what the search in benchmarks/tag_tuned_fit.py finds."""
EDITIONS = {"tuned": 2}
"""Raise a team's number with any change to its play, so that a run of the old one is not resumed with it."""
TEAMS = ("bayes", *PRESETS, "random")


def make_team(spec: str | Style | Team, prior: OpponentModel | None = None) -> Team:
    """From a name with options, such as `steer+rescue=2+noise=0` or `bayes+no-learning`.

    `bayes` starts from what the model `prior` has learned.
    """
    if not isinstance(spec, str):
        return spec if isinstance(spec, Team) else Steering(spec, spec)
    name, *options = spec.split("+")
    name = one_of("team", name, TEAMS)
    with located(spec):
        if name in PRESETS:
            return Steering(*(restyled(style, options) for style in PRESETS[name]))
        if name == "bayes":
            return Bayes(
                learn=not [one_of("option", option, ["no-learning"]) for option in options], prior=prior
            )
        if options:
            raise InputError("random takes no options")
        return Wanderers()


def play(
    chasers: str | Style | Team = "steer",
    runners: str | Style | Team = "steer",
    rules: Rules | PathLike = "tag",
    *,
    seed: Seed = 0,
    progress: Progress | None = None,
) -> Game:
    """Play one game to its end. Teams passed as objects keep what they learn."""
    teams = {IT: make_team(chasers), FREE: make_team(runners)}
    if teams[IT] is teams[FREE] and not isinstance(teams[IT], Steering):
        raise InputError("one team cannot play both sides of a game; make two")
    rng = np.random.default_rng(seed)
    game = Game(rules, teams[IT].styles[IT], teams[FREE].styles[FREE], rng)
    deciding = {side: team for side, team in teams.items() if not isinstance(team, Steering)}
    if not deciding:
        return game.run()
    seeds = rng.integers(2**63, size=2)
    for side, team in deciding.items():
        team.start(side, game.briefing, np.random.default_rng(seeds[side]))
        game.restyle(side, team.styles[side])
    headings = np.full((len(game.styles), 2), np.nan)
    while not game.finished:
        for side, team in deciding.items():
            headings[game.briefing.members(side)] = checked_headings(team, game.view(side))
        game.run(1, headings)
        if progress:
            progress(game.tick, game.rules.limit)
    for side, team in deciding.items():
        team.finish(game.view(side))
    return game
