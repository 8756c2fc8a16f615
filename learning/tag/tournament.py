"""Freeze tag in the arena. A game there is two innings from the same start, so that each team chases once."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from battlebayes.support.files import PathLike
from battlebayes.support.progress import Progress
from battlebayes.support.seeds import derived_seed
from learning.tag.game.records import DX
from learning.tag.game.rules import FREE, IT, STATES, Rules
from learning.tag.opponents.model import KIND, OpponentModel
from learning.tag.recordings.packing import innings, pack
from learning.tag.teams.base import Team
from learning.tag.teams.bayes import Bayes
from learning.tag.teams.outside import OutsideTeam, greeting
from learning.tag.teams.playing import EDITIONS, make_team, play

if TYPE_CHECKING:
    from battlebayes.arena import Run
    from battlebayes.arena.bots.process import BotProcess
    from battlebayes.arena.game import Record
    from battlebayes.arena.report.exhibits import Exhibits
    from learning.tag.recordings.fitting import TeamStyles

RECORDED = 100
"""The games of each match whose tracks are saved, at about 25 kB each."""


class Tag:
    ranked_by = "elo"
    default_games = 6
    """For each pair. A game with bayes in it takes several seconds."""
    interpreter = "learning.tag.teams.interpreter:Interpreter"
    sparring_partner = "steer"
    prior_format, prior_columns = KIND, "side,parameter,median,low,high,shown,fit,moves"

    def __init__(self, rules: Mapping[str, Any], prior: OpponentModel | None = None) -> None:
        self.rules, self.prior = Rules.from_dict(rules), prior

    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"game": "tag", "rules": self.rules.to_dict(), "editions": EDITIONS}
        if self.prior is not None:
            counts = [self.prior.counts(STATES[side]).observed.round(6).tolist() for side in self.prior.sides]
            settings["prior"] = f"{derived_seed(str(counts)):032x}"
        return settings

    def with_prior(self, prior: OpponentModel | TeamStyles | PathLike) -> Tag:
        """The game in which `bayes` starts from a model, what `fit` returned, or the file of either."""
        model: Any = getattr(prior, "model", prior)
        return Tag(
            self.rules.to_dict(), model if isinstance(model, OpponentModel) else OpponentModel.load(model)
        )

    def fit(
        self,
        runs: Sequence[Run],
        player: str | None = None,
        *,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> TeamStyles:
        from learning.tag.recordings.fitting import fit_team

        return fit_team(runs, player, seed, progress)

    def default_field(self) -> list[str]:
        return ["bayes", "tuned", "steer"]

    def player(self, spec: str) -> Team:
        return make_team(spec, self.prior)

    def learns(self, player: Team) -> bool:
        return player.learns

    def prepare(self, players: Sequence[Team]) -> None:
        chasers = "bayes" if any(isinstance(team, Bayes) for team in players) else "steer"
        play(chasers, "steer", replace(self.rules, limit=min(self.rules.limit, 30)))

    def play(self, players: Sequence[Team], seed: np.random.SeedSequence) -> Record:
        """The team whose runners last longer wins. If both last to the limit, the one frozen less often."""
        first, second = players
        games = [play(second, first, self.rules, seed=seed), play(first, second, self.rules, seed=seed)]
        one, other = ((game.tick, -math.inf if game.caught else -game.freezes) for game in games)
        record = {
            "winner": None if one == other else int(other > one),
            "score": [game.seconds for game in games],
            "frozen": [game.freezes for game in games],
            "rescues": [game.rescues for game in games],
        }
        number = seed.spawn_key[-1] if seed.spawn_key else 0
        return record | ({"tracks": [*map(pack, games)]} if number < RECORDED else {})

    def exhibits(self, records: Iterable[tuple[str, Record]], ranking: Sequence[str]) -> Exhibits:
        from learning.tag.recordings.replays import exhibits

        return exhibits(records, self.rules)

    def prepare_for_bots(self) -> None:
        pass

    def greeting(self) -> list[str]:
        return greeting(self.rules.briefing)

    def seat(self, process: BotProcess) -> Team:
        return OutsideTeam(process)

    def remarks(self, records: Sequence[Record], name: str) -> list[str]:
        moved = {IT: False, FREE: False}
        for record in records:
            for seat, game in enumerate(innings("the check", record, self.rules)):
                side = FREE if record["players"][seat] == name else IT
                moved[side] |= bool(game.scenes[:, game.briefing.members(side), DX:].any())
        return [f"Its {('chasers', 'runners')[side]} never moved." for side, own in moved.items() if not own]
