"""Freeze tag: how well the opponent model learns styles, follows changes, and forecasts.

python benchmarks/tag_model.py [SCALE] [coefficients] [changes] [misfits] [carrying_over] [positions]
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice

import numpy as np
import pandas as pd
from common import scaled, show
from tag_field import stranger

from battlebayes.belief.intervals import mean_interval, rate_interval
from learning.tag import Game, OpponentModel, Rules, Style, play
from learning.tag.game.rules import FREE, IT
from learning.tag.opponents.hearing import Hearing
from learning.tag.opponents.moves import Moves

RULES, NOISE = Rules(it=2), 0.2
RATIOS = ["rescue", "guard", "spacing", "wall"]


def games(number: int, ticks: int, rules: Rules = RULES) -> Iterator[tuple[int, Style, Game]]:
    """The first games between strangers that last that long, stopped there."""
    styles = ((seed, replace(stranger(seed), noise=NOISE)) for seed in count(1000))
    played = ((seed, style, Game(rules, style, style, seed).run(ticks)) for seed, style in styles)
    return islice((own for own in played if not own[2].finished), scaled(number))


def marked(model: OpponentModel, style: Style) -> pd.DataFrame:
    frame = model.to_frame().query("shown and low < high")
    truth = np.array([getattr(style, name) for name in frame.parameter])
    return frame.assign(
        error=(frame["median"] / truth - 1).abs(), covered=(frame.low <= truth) & (truth <= frame.high)
    )


def share(hits: pd.Series) -> str:
    low, high = rate_interval(hits.sum(), len(hits))
    return f"{hits.mean():.0%} ({low:.0%} to {high:.0%}) of {len(hits)}"


def ratio_error(frames: list[pd.DataFrame]) -> str:
    return f"{pd.concat(frames).query('parameter in @RATIOS').error.median():.1%}"


def coefficients() -> None:
    frames, misses, held = [], [], []
    for seed, style, game in games(30, 200):
        model = OpponentModel(seed=seed).watch(game)
        frames.append(marked(model, style))
        ahead = model.forecast(1).to_frame().groupby("agent", sort=False).last()
        now, before = game.scenes[[-1, -4]]
        if game.run(10).tick == 210:
            truth, moving = game.scenes[-1, :, :2], now[:, 2] < 2
            guesses = ahead[["x", "y"]].to_numpy(), (now + (now - before) * 10 / 3)[:, :2]
            errors = np.linalg.norm(guesses - truth, axis=2)[:, moving]
            misses.append(errors.mean(axis=1))
            held += list(errors[0] <= ahead.spread[moving])
    frame = pd.concat(frames)
    groups = [("all ratios", frame[frame.parameter.isin(RATIOS)]), *frame.groupby("parameter", sort=False)]
    show(
        ["after 200 ticks", "median error", "90% intervals that cover"],
        ([name, f"{own.error.median():.1%}", share(own.covered)] for name, own in groups),
    )
    players = frame[frame.parameter == "wall"]
    show(
        ["false alarms", "players"],
        [["a change of style", share(players.changes > 0)], ["no style fits", share(players.fit < 0.5)]],
    )
    show(
        ["one second ahead: error", "constant velocity", "inside the 90% spread"],
        [[*map(mean_interval, np.transpose(misses)), share(pd.Series(held))]],
    )


def turn(moves: Moves, old: Style, new: Style) -> float:
    """The root mean square angle between the headings that two styles take in the same situations."""
    first, second = moves.misses(np.array([old.to_array(), new.to_array()]))[1].T
    return float(np.sqrt(np.mean(np.angle(np.exp(1j * (first - second))) ** 2))) if len(moves) else 0.0


def changes() -> None:
    """A change alters a player's moves if it turns them by more than their noise."""
    rows = []
    for name, side, number in (("free", FREE, 12), ("it", IT, 50)):
        frames, players = [], []
        for seed, old, game in games(number, 60):
            new = replace(stranger(seed + 5000), noise=NOISE)
            game.restyle(side, new)
            model = OpponentModel(name, seed=seed).watch(game.run(100))
            frames.append(marked(model, new))
            for player, own in zip(game.briefing.members(side), model.posteriors.values(), strict=True):
                later = Hearing(game.briefing).moves(game.calls, game.walls, player, np.arange(60, game.tick))
                players.append((turn(later, old, new) > NOISE, bool(own.changes), abs(own.changed_at - 60)))
        altered, noticed, offset = (pd.Series(own) for own in zip(*players, strict=True))
        rows.append(
            [name, share(noticed[altered]), share(noticed), offset[noticed].median(), ratio_error(frames)]
        )
    show(
        ["a new style from tick 60", "noticed, if it alters the moves", "of all", "ticks off", "ratio error"],
        rows,
    )


def misfits() -> None:
    rows, rules = [], replace(RULES, limit=100)
    for team in ("random", "bayes"):
        played = (play(team, stranger(seed), rules, seed=seed) for seed in range(scaled(8)))
        fits = [own.fit for game in played for own in OpponentModel("it").watch(game).posteriors.values()]
        rows.append([team, share(pd.Series(fits) < 0.5)])
    show(["chasers that do not steer", "no style fits, after 100 ticks"], rows)


def carrying_over() -> None:
    first, second = [], []
    for seed, style, game in games(10, 60):
        short = Game(RULES, style, style, seed + 1).run(10)
        first.append(marked(OpponentModel("free", seed=seed).watch(short), style))
        second.append(marked(OpponentModel("free", seed=seed).watch(game).watch(short), style))
    show(
        ["runners' ratio error after 10 ticks: first game", "after one game of 60 ticks"],
        [map(ratio_error, (first, second))],
    )


def positions() -> None:
    rows = []
    for interval, blur in ((5, 0.0), (1, 0.3), (5, 0.3)):
        errors = []
        for seed, _, game in games(10, 103, replace(RULES, interval=interval, blur=blur)):
            now = OpponentModel(size=128, memory=40, seed=seed).watch(game).forecast(0).to_frame()
            guesses = now[["x", "y"]].to_numpy(), game.calls[-1, :, :2]
            errors.append(np.linalg.norm(guesses - game.scenes[-1, :, :2], axis=2).mean(axis=1))
        rows.append([f"interval {interval}, blur {blur:g}", *map(mean_interval, np.transpose(errors))])
    show(["error in position at tick 103", "belief", "last announcement"], rows)


if __name__ == "__main__":
    parts = {own.__name__: own for own in (coefficients, changes, misfits, carrying_over, positions)}
    for part in sys.argv[2:] or parts:
        parts[part]()
