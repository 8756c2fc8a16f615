"""Freeze tag in the arena. A game there is two innings from the same start, so that each team chases once."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from learning.tag.game.rules import Rules
from learning.tag.teams.base import Team
from learning.tag.teams.bayes import Bayes
from learning.tag.teams.playing import make_team, play


class Tag:
    ranked_by = "elo"
    default_games = 6
    """For each pair. A game with bayes in it takes several seconds."""

    def __init__(self, rules: Mapping[str, Any]) -> None:
        self.rules = Rules.from_dict(rules)

    def settings(self) -> dict[str, Any]:
        return {"game": "tag", "rules": self.rules.to_dict()}

    def default_field(self) -> list[str]:
        return ["bayes", "tuned", "steer"]

    def player(self, spec: str) -> Team:
        return make_team(spec)

    def learns(self, player: Team) -> bool:
        return player.learns

    def prepare(self, players: Sequence[Team]) -> None:
        chasers = "bayes" if any(isinstance(team, Bayes) for team in players) else "steer"
        play(chasers, "steer", replace(self.rules, limit=min(self.rules.limit, 30)))

    def play(self, players: Sequence[Team], seed: np.random.SeedSequence) -> dict[str, Any]:
        """The team whose runners last longer wins. If both last to the limit, the one frozen less often."""
        first, second = players
        innings = [play(second, first, self.rules, seed=seed), play(first, second, self.rules, seed=seed)]
        one, other = ((game.tick, -math.inf if game.caught else -game.freezes) for game in innings)
        return {
            "winner": None if one == other else int(other > one),
            "score": [game.seconds for game in innings],
            "frozen": [game.freezes for game in innings],
            "rescues": [game.rescues for game in innings],
        }
