"""A run as one HTML page that needs nothing else. The template escapes all text."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from battlebayes.arena import store
from battlebayes.arena.frames import seat_numbers
from battlebayes.arena.game import Record
from battlebayes.arena.report import charts
from battlebayes.arena.report.exhibits import Exhibits, HasExhibits, Measurement
from battlebayes.arena.run import Run, load_run
from battlebayes.support.files import PathLike, write_text

GAMES_A_PLAYER, MOST_GAMES = 1000, 15_000
"""Charts are drawn from a sample of a larger run. The tables count every game."""
MOST_CROSSED = 60
SHADES = 32


def write_report(run: Run | PathLike, path: PathLike | None = None, game: object = None) -> Path:
    """Save the page, by default in the run's folder. A `game` with exhibits adds heat maps and replays."""
    run = run if isinstance(run, Run) else load_run(run)
    game = game or (run if isinstance(run, HasExhibits) else run.game)
    standings, size = run.standings, min(GAMES_A_PLAYER * len(run.players), MOST_GAMES)
    sampled = run.tally.games > size
    records = list(store.sample_games(run.path, size, np.random.default_rng(0)) if sampled else run.records())
    ranking = list(standings.player)
    shown = game.exhibits(records, ranking) if isinstance(game, HasExhibits) else _plain_exhibits(records)
    templates = Environment(
        loader=PackageLoader("battlebayes.arena.report", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    curves = {"per cent won": charts.win_curves(run.tally)}
    curves |= {title: charts.measure_curves(own, run.games_a_match) for title, own in shown.measures.items()}
    ahead = np.diag(run.superiority, 1)
    page = templates.get_template("report.html").render(
        run=run,
        name=run.path.resolve().name,
        replayed=sum(match.replays for match in run.tally.matches.values()),
        sample=len(records) if sampled else None,
        rules=shown.rules,
        standings=standings.assign(ahead=[*ahead, None]).to_dict("records"),
        by=run.ranked_by,
        scale=(standings[f"{run.ranked_by}_low"].min(), standings[f"{run.ranked_by}_high"].max()),
        crossed=ranking[:MOST_CROSSED],
        shares=run.cross_table.to_numpy(),
        superiority=run.superiority.to_numpy(),
        faults={name: run.tally.players[run.tally.index[name]].faults for name in ranking},
        histograms={title: charts.histograms(own) for title, own in shown.measures.items()},
        curves=curves,
        heat_maps={title: charts.heat_maps(grids) for title, grids in shown.heat_maps.items()},
        replays={
            "games": shown.replays,
            "rows": list(shown.row_names),
            "cols": list(shown.col_names),
            "legend": shown.legend,
            "shades": charts.heat_colours(SHADES),
        },
    )
    path = Path(path or run.path / store.REPORT)
    write_text(path, page)
    return path


def _plain_exhibits(records: Iterable[tuple[str, Record]]) -> Exhibits:
    measures = defaultdict(list)
    for _, record in records:
        for title, values in seat_numbers(record).items():
            for player, value in zip(record["players"], values, strict=True):
                if np.isfinite(value):
                    measures[title].append(Measurement(player, record["game"], value))
    return Exhibits(measures)
