"""A run as one HTML page: saved, when it needs nothing else, or served. The template escapes all text."""

import math
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from battlebayes.arena import store
from battlebayes.arena.game import key_of
from battlebayes.arena.report import charts, games
from battlebayes.arena.report.exhibits import Exhibits, HasExhibits, Replays, seat_measures
from battlebayes.arena.run import Run, load_run
from battlebayes.support.files import PathLike, write_text
from battlebayes.support.outputs import MARK

PAGE = Path(__file__).with_name("page")
GAMES_A_PLAYER, MOST_GAMES, MOST_SERVED = 1000, 32_000, 5000
"""Charts and replays come from a sample of a larger run. The tables count every game."""
MOST_CROSSED = 60
SHOWN = "^(player|games|wins|draws|win_rate|faults|(elo|score)(_low|_high)?)$"
"""A players table may add other columns to the standings, such as email addresses. No page has those."""


def write_report(run: Run | PathLike, path: PathLike | None = None, game: object = None) -> Path:
    """Save a run's report as one HTML page, by default in its folder, and return its path.

    The run need not be finished. `game` is the one that was played: pass it if it is your own, and has
    `exhibits` for the page.
    """
    report = Report(run if isinstance(run, Run) else load_run(run), game)
    path = Path(path or report.run.path / store.REPORT)
    write_text(path, report.page())
    return path


class Report:
    def __init__(self, run: Run, game: object = None) -> None:
        self.run, self._game = run, game or (run if isinstance(run, HasExhibits) else run.game)
        self.standings: pd.DataFrame = run.standings.filter(regex=SHOWN)
        self._ranking = list(self.standings.player)

    @cached_property
    def _outline(self) -> Exhibits:
        """What does not depend on the games."""
        return self._exhibits([])

    @property
    def replays(self) -> Replays:
        return self._outline.replays

    def game(self, match: int, game: int) -> dict[str, Any]:
        """One game as JSON for the page, with all details."""
        return games.watchable(self.run.located_record(match, game), self.replays, True)

    def tables(self) -> str:
        """The part of the page that changes as the run goes on."""
        return _template("tables.html").render(self._table_facts(dict(games.first_faults(self.run))))

    def page(self, api: str | None = None) -> str:
        """With the address of the run's `api`, the page asks there for games in place of holding them."""
        size = min(GAMES_A_PLAYER * len(self._ranking), MOST_SERVED if api else MOST_GAMES)
        sampled = self.run.tally.games > size
        rng = np.random.default_rng(0)
        records = list(store.sample_games(self.run.path, size, rng) if sampled else self.run.records())
        shown, faults = self._exhibits(records), dict(games.first_faults(self.run))
        extremes, replays = games.extremes(records, shown.merit), shown.replays
        featured = [
            extremes[name][kind] for kind in ("worst", "best") for name in self._ranking if name in extremes
        ]
        featured += [key_of(record) for _, record in faults.values()]
        held = [] if api else games.selection([*records, *faults.values()], featured, replays.most)
        spare = (key_of(record) for _, record in held if self.run.tally.games <= replays.most_detailed)
        detailed = set(list(dict.fromkeys([*featured, *spare]))[: replays.most_detailed])
        watchable = (games.watchable(own, replays, key_of(own[1]) in detailed) for own in held)
        return _template("report.html").render(
            self._table_facts(faults) | self._charts(shown),
            sample=len(records) if sampled else None,
            extremes=extremes,
            reviews=shown.reviews,
            held=len(held),
            detailed=len(detailed),
            replays=replays,
            data={"setting": replays.setting, "api": api, "packed": games.packed(watchable)},
        )

    def _exhibits(self, records: list[games.Located]) -> Exhibits:
        if isinstance(self._game, HasExhibits):
            return self._game.exhibits(records, self._ranking)
        return Exhibits(seat_measures(records))

    def _table_facts(self, first_faults: dict[tuple[str, str], games.Located]) -> dict[str, Any]:
        run, table, by = self.run, self.standings, self.run.ranked_by
        margins = (table.score_high - table.score_low).dropna() / 2 if "score" in table else []
        # Two digits of the narrowest interval's half-width.
        digits = max((1 - math.floor(math.log10(own)) for own in margins if 0 < own < math.inf), default=2)
        return {
            "run": run,
            "name": run.path.resolve().name,
            "about": self._outline,
            "replayed": sum(match.replays for match in run.tally.matches.values()),
            "standings": table.assign(ahead=[*np.diag(run.superiority, 1), None]).to_dict("records"),
            "by": by,
            "digits": min(max(digits, 0), 4),
            "scale": (table[f"{by}_low"].min(), table[f"{by}_high"].max()),
            "crossed": self._ranking[:MOST_CROSSED],
            "shares": run.cross_table.to_numpy(),
            "scores": run.cross_scores.to_numpy() if by == "score" else None,
            "superiority": run.superiority.to_numpy(),
            "faults": {name: run.tally.faults_of(name) for name in self._ranking},
            "first_faults": {error: key_of(record) for error, (_, record) in first_faults.items()},
        }

    def _charts(self, shown: Exhibits) -> dict[str, Any]:
        run, measures = self.run, {title: own for title, own in shown.measures.items() if own}
        curves = {"per cent won": charts.win_curves(run.tally)}
        for title, own in measures.items():
            curves[title] = charts.measure_curves(own, run.games_a_match, run.seats)
        return {
            "histograms": {title: charts.histograms(own) for title, own in measures.items()},
            "curves": curves,
            "heat_maps": {title: charts.heat_maps(grids) for title, grids in shown.heat_maps.items()},
            "shades": charts.heat_colours(6),
        }


@cache
def _template(name: str) -> Template:
    templates = Environment(
        loader=FileSystemLoader(PAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"mark": MARK, "address": _address}
    templates.filters["commas"] = "{:,}".format
    return templates.get_template(name)


def _address(game: games.Key | None = None, **filters: str) -> str:
    """Of some games on the page, as `games.js` reads it."""
    return "#" + urlencode(filters | ({"game": "{}.{}".format(*game)} if game else {}))
