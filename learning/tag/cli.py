"""The commands that this package adds to `battlebayes`."""

from __future__ import annotations

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from battlebayes.cli import output
from battlebayes.cli.options import Force, FreshSeed, MemoryLimit, Plot, Seed, TimeLimit
from battlebayes.support import outputs
from battlebayes.support.errors import InputError, located

if TYPE_CHECKING:
    import pandas as pd

    from learning.tag import Game, TrackForecasts

app = Typer()

TEAMS = (
    "bayes, tuned, steer, timid, hero, herd, random, or your own as file.py:Class. "
    "A steering team takes changes to its style, as in steer+rescue=2."
)
ANIMATION, TRACKS, SETTINGS = "game.gif", "tracks.csv", "settings.json"
TRACKS_TABLE = "episode,t,agent,x,y,role,state,field_width,field_height"
FORECASTS_TABLE = "episode,t,agent,x,y,spread"
STYLES_TABLE = "agent,parameter,median,low,high,shown,fit,moves"
FORECASTERS = "constant velocity, * s", "precedents, * s"
MOST_STYLES = 10
"""Beside forecasts, the styles of more agents than this are only summed up."""


def _number(help: str) -> Any:
    return Option(metavar="N", help=help, show_default="the rules'")


@app.command()
def tag(
    it: Annotated[str, Option(metavar="TEAM", help=f"The chasers: {TEAMS}")] = "bayes",
    free: Annotated[str, Option(metavar="TEAM", help="The runners, named as for --it.")] = "steer",
    rules: Annotated[str, Option("--rules", metavar="RULES", help="The preset tag, or a TOML file.")] = "tag",
    chasers: Annotated[int | None, _number("How many chase.")] = None,
    runners: Annotated[int | None, _number("How many run.")] = None,
    it_speed: Annotated[float | None, _number("The chasers' speed, in steps a tick.")] = None,
    free_speed: Annotated[float | None, _number("The runners' speed, in steps a tick.")] = None,
    games: Annotated[
        int, Option(metavar="N", help="Games to play with the same teams. The first is animated.")
    ] = 1,
    prior: Annotated[
        Path | None, Option(metavar="FILE", help="A file from `fit`, for bayes to start from.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help=f"Where to save {ANIMATION}, {TRACKS}, and {SETTINGS} with the seed.",
            show_default="runs/tag1, runs/tag2, ...",
        ),
    ] = None,
    time_limit: TimeLimit = None,
    memory_limit: MemoryLimit = None,
    plot: Plot = None,
    seed: FreshSeed = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write the tracks to this file.")] = None,
    force: Force = False,
) -> None:
    """Play freeze tag, and save an animation and the tracks."""
    import pandas as pd

    from battlebayes.support.files import write_document
    from battlebayes.support.seeds import given_or_fresh
    from learning.tag import play_games
    from learning.tag.game.animation import animate

    folder = out or next(path for number in count(1) if not (path := Path("runs", f"tag{number}")).exists())
    if not force and ((folder / ANIMATION).exists() or (folder / TRACKS).exists()):
        raise InputError(f"{folder} already holds a game, which is never overwritten unless you add --force")
    outputs.check_outputs(
        outputs.animation(folder / ANIMATION),
        outputs.table(folder / TRACKS, TRACKS_TABLE),
        outputs.document(folder / SETTINGS, "tag games"),
        outputs.table(csv, TRACKS_TABLE),
        outputs.picture(plot),
        inputs=[rules, prior],
        force=force,
    )
    seed = given_or_fresh(seed)
    with output.progress("Playing") as progress:
        played = play_games(
            it,
            free,
            rules,
            games,
            chasers=chasers,
            runners=runners,
            it_speed=it_speed,
            free_speed=free_speed,
            prior=prior,
            time_limit=time_limit,
            memory_limit=memory_limit,
            seed=seed,
            progress=progress,
        )
    _show_games(played, it, free)
    output.say(f"Seed {seed}")
    settings = {"it": it, "free": free, "rules": played[0].rules.to_dict(), "prior": prior and str(prior)}
    write_document(folder / SETTINGS, "tag games", 1, settings | {"games": games, "seed": seed})
    tracks = pd.concat([game.to_frame(number) for number, game in enumerate(played)]).round(6)
    output.save_table(tracks, folder / TRACKS)
    animate(played[0], folder / ANIMATION)
    output.say(f"Wrote {folder / ANIMATION}")
    output.save_table(tracks, csv)
    output.save_plot(played[0].plot, plot)


@app.command()
def track(
    train: Annotated[Path, Argument(help="Tracks to learn from: a table of t (or frame), agent, x and y.")],
    predict: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Tracks to forecast, each row from that row and earlier ones of its episode."
        ),
    ] = None,
    agent: Annotated[
        str | None, Option(metavar="NAME", help="Whom to forecast.", show_default="everyone")
    ] = None,
    horizon: Annotated[float, Option(metavar="SECONDS", help="How far ahead to forecast.")] = 1.0,
    fps: Annotated[
        float | None,
        Option(metavar="N", help="Frames a second, for tracks with a column frame, or whole numbers in t."),
    ] = None,
    plot: Plot = None,
    seed: Seed = 0,
    csv: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help=f"Also write the forecasts ({FORECASTS_TABLE}) or, without --predict, the styles.",
        ),
    ] = None,
    weights: Annotated[
        Path | None, Option(metavar="FILE", help="Also write each forecaster's weight in each forecast.")
    ] = None,
    force: Force = False,
) -> None:
    """Learn how the agents in a tracks file move, and forecast where they will go.

    Without --predict, it prints each agent's steering style or, for a crowd, the errors on those same tracks.
    """
    from learning.tag import TrackModel, load_tracks
    from learning.tag.tracks.files import agent_named
    from learning.tag.tracks.situations import is_crowd

    if weights and not predict:
        raise InputError("the weights belong to forecasts; name the tracks to forecast with --predict")
    outputs.check_outputs(
        outputs.table(csv, FORECASTS_TABLE, STYLES_TABLE),
        outputs.table(weights, "episode,t,agent,steering,learned", optional=FORECASTERS),
        outputs.picture(plot),
        inputs=[train, predict],
        force=force,
    )
    with output.progress("Fitting") as progress:
        known = load_tracks(train, fps)
        asked, crowd = load_tracks(predict, fps) if predict else known, is_crowd(known)
        with located(predict or train):
            name = None if agent is None else agent_named(asked, agent)
        with located(train):
            model = TrackModel(horizon if predict or crowd else None, agent, seed=seed).fit(known, progress)
    styles, forecasts = model.to_frame(), None
    if predict or crowd:
        with output.progress("Forecasting"), located(predict or train):
            forecasts = model.forecast(asked)
        _show_forecasts(forecasts, met_before=not predict or asked.equals(known))
    if not crowd:
        _show_styles(
            styles if name not in set(styles.agent) else styles[styles.agent == name], brief=bool(predict)
        )
    output.save_table(forecasts.to_frame() if forecasts and predict else styles, csv)
    if forecasts:
        output.save_table(forecasts.weights, weights)
    output.save_plot((forecasts or model).plot, plot)


def _show_games(played: list[Game], it: str, free: str) -> None:
    from battlebayes.belief.intervals import mean_interval

    seconds = [game.seconds for game in played]
    output.show_table(
        {
            "game": range(len(played)),
            "winner": [f"it ({it})" if game.caught else f"free ({free})" for game in played],
            "seconds": seconds,
            "freezes": [game.freezes for game in played],
            "rescues": [game.rescues for game in played],
        }
    )
    if len(played) > 1:
        output.say(f"\nThe runners lasted {mean_interval(seconds)} s (with a 95% interval)")


def _show_forecasts(forecasts: TrackForecasts, met_before: bool) -> None:
    output.say(forecasts.summary())
    if met_before:
        output.say("These are the tracks that it learned from; for a fair test, give others with --predict.")
    members = forecasts.forecasters()
    output.say()
    output.show_table(
        {
            "forecaster": members.forecaster,
            "weight": members.weight.map("{:.0%}".format),
            "error alone": members.error.map("{:.4g}".format, na_action="ignore").fillna(""),
        }
    )
    output.say()


def _show_styles(styles: pd.DataFrame, brief: bool) -> None:
    fits = styles.groupby("agent").fit.first() > 0.5
    if brief and len(fits) > MOST_STYLES:
        output.say(f"A steering style fits {fits.sum()} of the {len(fits)} agents that move most.")
        return
    for agent, own in styles.groupby("agent", sort=False):
        first, rest = own.iloc[0], own.iloc[1:]
        verdict = (
            "a steering style fits" if first.fit > 0.5 else "no steering style fits; this is the closest"
        )
        output.say(f"{agent} ({first.moves} moves): {verdict}, with {first.parameter} = 1")
        for row in rest.itertuples():
            note = "" if row.shown else "  the prior: these tracks cannot show it"
            output.say(f"  {row.parameter:<9}{row.median:>9.3g}   90%: {row.low:.3g} to {row.high:.3g}{note}")
