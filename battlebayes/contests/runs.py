"""A run of Battleship, with the frames that only Battleship has."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from sys import intern
from typing import TYPE_CHECKING

from battlebayes.game.saved_games import SavedGame, SavedRun
from battlebayes.support.files import parsing

if TYPE_CHECKING:
    import pandas as pd

    from battlebayes.arena.game import Record
    from battlebayes.arena.report.exhibits import Exhibits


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
        return frame.sort_values(["match", "game"], kind="stable", ignore_index=True)
