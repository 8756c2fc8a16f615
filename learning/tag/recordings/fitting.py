"""Learning a team's styles from saved runs, as a prior for `bayes`."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from battlebayes.arena import Run
from battlebayes.support.errors import InputError, one_of
from battlebayes.support.files import PathLike, parsing
from battlebayes.support.progress import Progress
from learning.tag.game.records import STATE
from learning.tag.game.rules import FREE, IT, STATES, Rules
from learning.tag.game.simulation import Game
from learning.tag.opponents.hypotheses import Hypotheses
from learning.tag.opponents.model import OpponentModel
from learning.tag.recordings.packing import innings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_GAMES, MOST_TICKS = 6, 200
"""The model forgets earlier games, and by that tick a style is known to a few per cent."""
SIZE, MEMORY = 300, 200


class TeamStyles:
    """What `fit` learned of how a team chases and runs. `model` is the prior itself."""

    def __init__(self, name: str, model: OpponentModel, fits: pd.DataFrame, step: float) -> None:
        self.name, self.model, self._fits, self._step = name, model, fits, step

    def to_frame(self) -> pd.DataFrame:
        """`side, parameter, median, low, high, shown` (90% intervals of the prior), and `fit, moves`."""
        frames = []
        for side in (IT, FREE):
            counts, seen = self.model.counts(STATES[side]), self._fits[self._fits.side == side]
            space = Hypotheses(side, self._step, counts.predict())
            median, low, high = space.values(
                space.quantiles(np.tile([[0.5], [0.05], [0.95]], len(space.names)))
            )
            columns = {"parameter": space.names, "median": median, "low": low, "high": high}
            shown = counts.observed.sum(axis=1) > counts.strength
            frame = pd.DataFrame({"side": STATES[side], **columns, "shown": shown})
            frames.append(frame.assign(fit=seen.fit.mean(), moves=seen.moves.sum()))
        return pd.concat(frames, ignore_index=True)

    def summary(self) -> str:
        """A line for each side."""
        lines = [f"Learned from {self._fits.game.nunique()} games of {self.name}."]
        for (_, own), doing in zip(
            self.to_frame().groupby("side", sort=False), ("Chasing", "Running"), strict=True
        ):
            values = ", ".join(f"{row.parameter} {row.median:.2g}" for row in own[own.shown].itertuples())
            verdict = values if own.fit.iloc[0] > 0.5 else "no steering style fits most of its players"
            lines.append(f"{doing} ({own.moves.iloc[0]:,} moves): {verdict}.")
        return "\n".join(lines)

    def plot(self, ax: Axes | None = None) -> Axes:
        """The styles, with their intervals."""
        from learning.tag.opponents.pictures import plot_coefficients

        return plot_coefficients(self.to_frame().rename(columns={"side": "agent"}), ax)

    def save(self, path: PathLike) -> None:
        """As an opponent model."""
        self.model.save(path)


def fit_team(runs: Sequence[Run], player: str | None, seed: int, progress: Progress | None) -> TeamStyles:
    """From the team's last games that have tracks. Without `player`, from the last games of every team."""
    names = list(dict.fromkeys(name for run in runs for name in run.settings["players"]))
    names = names if player is None else [one_of("player", player, names)]
    latest = {name: deque[tuple](maxlen=max(MOST_GAMES // len(names), 1)) for name in names}
    for run in runs:
        with parsing(run.path, "run of freeze tag"):
            rules = Rules.from_dict(run.settings["rules"])
        for where, record in run.records():
            for seat, name in enumerate(record["players"]):
                if name in latest and "tracks" in record:
                    latest[name].append((where, record, rules, seat))
    games = [game for own in latest.values() for game in own]
    if not games:
        raise InputError(f"no saved game of {player or 'any team'} has tracks; play some more to learn from")

    rng, fits, prior = np.random.default_rng(seed), [], OpponentModel()
    models = {side: OpponentModel(STATES[side], size=SIZE, memory=MEMORY, seed=rng) for side in (IT, FREE)}
    for number, (where, record, rules, seat) in enumerate(games):
        played = innings(where, record, rules)
        for side, game in ((FREE, played[seat]), (IT, played[1 - seat])):
            opening = Game.recorded(
                rules, game.scenes[: MOST_TICKS + 1, :, : STATE + 1], game.calls[: MOST_TICKS + 1]
            )
            model = models[side].watch(opening)
            fits += [(where, side, own.fit, own.moves_seen) for own in model.posteriors.values()]
        if progress:
            progress(number + 1, len(games))
    for side, model in models.items():
        prior.remember(STATES[side], model.counts(STATES[side]).observed)
    return TeamStyles(
        player or "all teams", prior, pd.DataFrame(fits, columns=["game", "side", "fit", "moves"]), rules.step
    )
