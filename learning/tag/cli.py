"""The commands that this package adds to `battlebayes`."""

from __future__ import annotations

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from battlebayes.cli import output
from battlebayes.cli.options import Plot, Seed
from battlebayes.support.errors import InputError, located, whole_number

if TYPE_CHECKING:
    import pandas as pd

app = Typer()

TEAMS = "bayes, tuned, steer, timid, hero, herd or random. Change a style as in steer+rescue=2."
ANIMATION, TRACKS = "game.gif", "tracks.csv"


@app.command()
def tag(
    it: Annotated[str, Option(metavar="TEAM", help=f"The chasers: {TEAMS}")] = "bayes",
    free: Annotated[str, Option(metavar="TEAM", help="The runners.")] = "steer",
    rules: Annotated[str, Option("--rules", metavar="RULES", help="The preset tag, or a TOML file.")] = "tag",
    games: Annotated[int, Option(metavar="N", help="Games to play. The first is animated.")] = 1,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help=f"Where to save {ANIMATION} and {TRACKS}.",
            show_default="runs/tag1, runs/tag2, ...",
        ),
    ] = None,
    plot: Plot = None,
    seed: Seed = 0,
    csv: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the tracks to this CSV file.")
    ] = None,
) -> None:
    """Play freeze tag, and save an animation and the tracks."""
    import numpy as np
    import pandas as pd

    from battlebayes.belief.intervals import mean_interval
    from learning.tag import Rules, make_team, play
    from learning.tag.game.animation import animate
    from learning.tag.tracks.files import MAX_ROWS

    folder = out or next(path for number in count(1) if not (path := Path("runs", f"tag{number}")).exists())
    output.check_outputs([folder / ANIMATION, folder / TRACKS, csv], [rules], plot)
    if (folder / ANIMATION).exists() or (folder / TRACKS).exists():
        raise InputError(f"{folder} already holds a game, which is never overwritten; choose another folder")
    settled, teams, played = Rules.load(rules), (make_team(it), make_team(free)), []
    whole_number("games", games, 1, max(MAX_ROWS // ((settled.it + settled.free) * (settled.limit + 1)), 1))
    rng = np.random.default_rng(seed)
    with output.progress("Playing") as progress:
        for number in range(games):
            played.append(play(*teams, settled, seed=rng, progress=progress if games == 1 else None))
            if games > 1:
                progress(number + 1, games)
    output.show_table(
        {
            "game": range(games),
            "winner": [f"it ({it})" if game.caught else f"free ({free})" for game in played],
            "seconds": [game.seconds for game in played],
            "freezes": [game.freezes for game in played],
            "rescues": [game.rescues for game in played],
        }
    )
    if games > 1:
        output.say(
            f"\nThe runners lasted {mean_interval([game.seconds for game in played])} s (with a 95% interval)"
        )
    tracks = pd.concat([game.to_frame(number) for number, game in enumerate(played)]).round(6)
    output.save_table(tracks, folder / TRACKS)
    animate(played[0], folder / ANIMATION)
    output.say(f"Wrote {folder / ANIMATION}")
    output.save_table(tracks, csv)
    output.save_plot(played[0].plot, plot)


@app.command()
def track(
    train: Annotated[Path, Argument(help="A CSV file of episode,t,agent,x,y to learn from.")],
    predict: Annotated[
        Path | None, Option(metavar="FILE", help="Tracks to forecast, each row from its past.")
    ] = None,
    agent: Annotated[
        str | None, Option(metavar="NAME", help="Whom to forecast.", show_default="everyone")
    ] = None,
    horizon: Annotated[float, Option(metavar="SECONDS", help="How far ahead.")] = 1.0,
    plot: Plot = None,
    seed: Seed = 0,
    csv: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also write the forecasts or, without --predict, the styles."),
    ] = None,
) -> None:
    """Learn how the agents in a tracks file steer, and forecast where they will go."""
    from learning.tag import TrackModel, load_tracks
    from learning.tag.tracks.files import agent_named

    output.check_outputs([csv], [train, predict], plot)
    model = TrackModel(horizon if predict else None, agent, seed=seed)
    with output.progress("Fitting") as progress:
        known = load_tracks(train)
        asked = load_tracks(predict) if predict else known
        with located(predict or train):
            name = None if agent is None else agent_named(asked, agent)
        with located(train):
            styles = model.fit(known, progress).to_frame()
    _show_styles(styles if name not in set(styles.agent) else styles[styles.agent == name])
    if not predict:
        output.save_table(styles, csv)
        output.save_plot(model.plot, plot)
        return
    with output.progress("Forecasting"), located(predict):
        forecasts = model.evaluate(asked)
    _show_errors(forecasts, horizon)
    output.save_table(forecasts.drop(columns=["error", "constant_velocity_error"]), csv)
    if plot:
        from learning.tag.tracks.pictures import plot_predictions

        output.save_plot(lambda: plot_predictions(asked, forecasts), plot)


def _show_styles(styles: pd.DataFrame) -> None:
    for agent, own in styles.groupby("agent", sort=False):
        first, rest = own.iloc[0], own.iloc[1:]
        verdict = (
            "a steering style fits" if first.fit > 0.5 else "no steering style fits; this is the closest"
        )
        output.say(f"{agent} ({first.moves} moves): {verdict}, with {first.parameter} = 1")
        for row in rest.itertuples():
            note = "" if row.shown else "  the prior: these tracks cannot show it"
            output.say(f"  {row.parameter:<9}{row.median:>9.3g}   90%: {row.low:.3g} to {row.high:.3g}{note}")


def _show_errors(forecasts: pd.DataFrame, horizon: float) -> None:
    checked = forecasts.dropna()
    output.say(
        f"\nMade {len(forecasts):,} forecasts {horizon:g} s ahead; {len(checked):,} have a known outcome."
    )
    if len(checked):
        ours, baseline = checked.error.mean(), checked.constant_velocity_error.mean()
        output.say(f"Mean error {ours:.4g}, against {baseline:.4g} for constant velocity.")
        output.say(f"The 90% spread held {(checked.error <= checked.spread).mean():.0%} of the outcomes.")
