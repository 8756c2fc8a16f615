"""A run of Battleship, with the frames that only Battleship has."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from sys import intern
from typing import TYPE_CHECKING

from battlebayes.game.saved_games import SavedGame, SavedRun
from battlebayes.support.files import PathLike, parsing
from battlebayes.support.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

    from battlebayes.arena.game import Record
    from battlebayes.arena.report.exhibits import Exhibits
    from battlebayes.priors import FleetPrior


class BattleshipRun(SavedRun):
    """What `load_run` and `run_tournament` return for Battleship. `rules` are those that it was played by."""

    def exhibits(self, records: Iterable[tuple[str, Record]], ranking: Sequence[str]) -> Exhibits:
        """Battleship's part of the report."""
        from battlebayes.contests.exhibits import exhibits

        return exhibits(
            self.rules, [SavedGame(self.rules, *own) for own in records], self.settings["players"]
        )

    @cached_property
    def fleets(self) -> pd.DataFrame:
        """A row for each ship that was hidden: `match, game, player, ship, cell, direction`.

        Under 471 a game has one fleet, which no player hid, and `player` is empty.
        """
        import pandas as pd

        rows = []
        for game, _ in self.saved_games():
            record = game.record
            with parsing(game.where, "game"):
                hidden = (
                    [("", record["fleet"])]
                    if self.rules.points
                    else zip(record["players"], record["fleets"], strict=True)
                )
                rows += [
                    (record["match"], record["game"], *map(intern, (player, ship, *place.split(" ", 1))))
                    for player, fleet in hidden
                    for ship, place in fleet.items()
                ]
        frame = pd.DataFrame(rows, columns=["match", "game", "player", "ship", "cell", "direction"])
        return self._with_rules(frame.sort_values(["match", "game"], kind="stable", ignore_index=True))

    @cached_property
    def moves(self) -> pd.DataFrame:
        """A row for each move in the order played: `match, game, turn, player, cell, result, ship`.

        Under 471 also `action, cost, percent`. Past two million rows, the text columns are categorical.
        """
        return self._with_rules(super().moves)

    def _with_rules(self, frame: pd.DataFrame) -> pd.DataFrame:
        """So that any slice of it can be read as a history or as moves without naming the rules again."""
        frame.attrs["rules"] = self.rules.to_line()
        return frame

    def review(
        self,
        player: str | None = None,
        match: int | None = None,
        game: int | None = None,
        *,
        prior: FleetPrior | PathLike | None = None,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """A row for each shot of the chosen games, beside the best one on offer. See `run_review`."""
        from battlebayes.contests.review import run_review

        return run_review(
            self, player=player, match=match, game=game, prior=prior, jobs=jobs, progress=progress
        )

    def beliefs(
        self,
        match: int | None = None,
        game: int | None = None,
        player: str | None = None,
        *,
        prior: FleetPrior | PathLike | None = None,
    ) -> pd.DataFrame:
        """The posterior before each shot of the chosen games, given the shooter's own answers and `prior`.

        A row for each cell: `turn, cell, row, col, probability, match, game, player, shot`.
        """
        from battlebayes.contests.review.reviewing import beliefs_table
        from battlebayes.contests.review.sources import find_sides

        return beliefs_table(find_sides(self, player, match, game), prior)
