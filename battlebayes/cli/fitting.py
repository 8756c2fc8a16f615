"""What `fit` does for the runs of an installed game that can learn from them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from battlebayes.arena import Run, load_run, store
from battlebayes.arena.game import Fits
from battlebayes.cli import output
from battlebayes.contests.loading import load_game
from battlebayes.support import outputs
from battlebayes.support.errors import InputError


def runs_that_fit(history: Sequence[Path], rules: str | None, as_seen: bool) -> list[Run]:
    """All of `history` as runs, or none if the first is not a run of such a game."""
    if not (history[0] / store.SETTINGS).is_file() or not isinstance(load_run(history[0]).game, Fits):
        return []
    runs = [load_run(folder) for folder in history]
    for run in runs:
        if run.settings["game"] != runs[0].settings["game"]:
            raise InputError(f"{run.path} is a run of {run.settings['game']}, not {runs[0].settings['game']}")
        if rules and load_game(rules).settings().get("rules") != run.game.settings().get("rules"):
            raise InputError(f"{run.path} was played under other rules than {rules}; leave out --rules")
    if as_seen:
        raise InputError(
            f"{runs[0].settings['game']} has only one way to learn from a run; leave out --as-seen"
        )
    return runs


def fit_runs(runs: Sequence[Run], player: str | None, seed: int, force: bool, **files: Any) -> None:
    """`files` are the paths `out`, `csv` and `plot`."""
    game, out, csv, plot = runs[0].game, files["out"], files["csv"], files["plot"]
    written = outputs.document(out, game.prior_format), outputs.table(csv, game.prior_columns)
    outputs.check_outputs(*written, outputs.picture(plot), force=force)
    with output.progress("Fitting") as progress:
        model = game.fit(runs, player, seed=seed, progress=progress)
    output.say(model.summary())
    model.save(out)
    output.say(f"Wrote {out}")
    output.save_table(model.to_frame(), csv)
    output.save_plot(model.plot, plot)
