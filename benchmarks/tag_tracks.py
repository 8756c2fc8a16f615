"""Forecasts for pedestrians in a new scene, for mice not met before, and for simulated strangers."""

import numpy as np
import pandas as pd
from common import SHARED, scaled, show
from tag_field import stranger

from learning.tag import TrackModel, load_tracks, play

MICE, FOLDS = SHARED.parent / "pursuit" / "mice.csv", 3
SCENES, SEEN = sorted((MICE.parent / "pedestrians").glob("*.txt")), 8
CENTRE, FIRST, AHEAD = 326 + 243j, 3, 10


def linear_cues(clips: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Inertia, the way to the bait, the walls and the bait's velocity; and the move to be foreseen."""
    places = (clips.x.ffill() + 1j * clips.y.ffill()).to_numpy().reshape(-1, 20, 2)
    mouse, bait = places[:, FIRST:AHEAD].transpose(2, 0, 1)
    inertia, bait_velocity = (places[:, FIRST:AHEAD] - places[:, : AHEAD - FIRST]).transpose(2, 0, 1)
    cues = [inertia, (bait - mouse) / (np.abs(bait - mouse) + 1e-9), CENTRE - mouse, bait_velocity]
    return np.stack(cues, axis=-1).reshape(-1, 4), (places[:, FIRST + AHEAD :, 0] - mouse).ravel()


def linear_errors(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    (cues, moves), (asked, truth) = linear_cues(train), linear_cues(test)
    weights = np.linalg.lstsq(np.vstack([cues.real, cues.imag]), np.append(moves.real, moves.imag))[0]
    return np.abs(asked @ weights - truth)


def checked(model: TrackModel, test: pd.DataFrame) -> pd.DataFrame:
    """The forecasts that have an outcome, and three rows behind them for constant velocity."""
    frame = model.evaluate(test)
    return frame[frame.groupby(["episode", "agent"]).cumcount() >= FIRST].dropna()


def row(name: str, frame: pd.DataFrame, by: str, column: str = "error") -> list[object]:
    """The gain's interval is a bootstrap over the groups `by`."""
    sums = frame.groupby(by)[[column, "constant_velocity_error"]].sum().to_numpy()
    drawn = sums[np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))].sum(axis=1)
    low, high = np.quantile(1 - drawn[:, 0] / drawn[:, 1], [0.025, 0.975])
    own, baseline = frame[column].mean(), frame.constant_velocity_error.mean()
    held = f"{(frame.error <= frame.spread).mean():.1%}" if column == "error" else ""
    return [
        name,
        f"{own:.2f}",
        f"{baseline:.2f}",
        f"{1 - own / baseline:.1%} ({low:.1%} to {high:.1%})",
        held,
    ]


def mice() -> list[list[object]]:
    if not MICE.is_file():
        print("Skipped: the mice are not at ../shared/data\n")
        return []
    clips, whole, thinned = pd.read_csv(MICE), [], []
    folds, subjects = clips.subject.rank(method="dense") % FOLDS, clips.groupby("episode").subject.first()
    for fold in range(FOLDS):
        train, test = clips[folds != fold], clips[folds == fold]
        model = TrackModel(1.0, "mouse").fit(train)
        whole.append(checked(model, test).assign(linear=linear_errors(train, test)))
        thinned.append(checked(model, test.sample(frac=0.7, random_state=fold).sort_index()))
    whole, thinned = (pd.concat(own).join(subjects, on="episode") for own in (whole, thinned))
    return [
        row("mice", whole, "subject"),
        row("mice, a linear fit", whole, "subject", "linear"),
        row("mice, 30% of rows missing", thinned, "subject"),
    ]


def simulated() -> list[object]:
    train, test = (
        pd.concat(
            play(stranger(seed), stranger(seed), seed=seed).to_frame(seed).query("t <= 15") for seed in seeds
        )
        for seeds in (range(scaled(12)), range(1000, 1000 + scaled(12)))
    )
    frame = checked(TrackModel(1.0).fit(train), test).merge(test[["episode", "t", "agent", "state"]])
    return row("freeze tag, new styles in each game", frame[frame.state != "frozen"], "episode")


def gain(errors: pd.DataFrame, baseline: str) -> str:
    """Of the mixture, with a bootstrap interval over agents."""
    sums = errors.groupby(["scene", "agent"])[["mixture", baseline]].sum().to_numpy()
    drawn = sums[np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))].sum(axis=1)
    low, high = np.quantile(1 - drawn[:, 0] / drawn[:, 1], [0.025, 0.975])
    return f"{1 - errors.mixture.mean() / errors[baseline].mean():.1%} ({low:.1%} to {high:.1%})"


def pedestrians() -> None:
    """The usual test: the twelfth row ahead, once eight have been seen."""
    scenes, rows, found = (
        {path.stem: load_tracks(path, fps=25).assign(episode=path.stem) for path in SCENES},
        [],
        [],
    )
    for name, test in scenes.items():
        model = TrackModel(4.8).fit(pd.concat(own for own in scenes.values() if own is not test))
        forecasts = model.forecast(test)
        table, members = forecasts.table, forecasts.forecasters().forecaster
        counted = (test.groupby("agent").cumcount() >= SEEN - 1) & table.error.notna()
        found.append(errors := forecasts.errors.assign(scene=name, mixture=table.error)[counted])
        best, held = errors.filter(like="constant").mean().idxmin(), (table.error <= table.spread)[counted]
        means = (f"{errors[own].mean():.3f}" for own in ("mixture", best))
        rows.append([name, *means, best.partition(", ")[2], gain(errors, best), f"{held.mean():.1%}"])
    show(
        ["left out", "mean error", "constant velocity", "best window", "less error", "inside the 90% spread"],
        rows,
    )
    if found:
        together = pd.concat(found)
        show(
            ["all scenes: forecaster alone", "mean error", "less with the mixture"],
            ([own, f"{together[own].mean():.3f}", gain(together, own)] for own in members),
        )


if __name__ == "__main__":
    pedestrians()
    show(
        ["tracks", "mean error", "constant velocity", "less error", "inside the 90% spread"],
        [*mice(), simulated()],
    )
